#include "launcher/approvals/setup.h"

#include "launcher/permissions/listing.h"
#include "launcher/permissions/wildcards.h"
#include "launcher/sandbox/backend.h"
#include "lib/base/profile.h"

static void match_folder(void *owner, const char *folder, const struct walk_entry *entries, size_t count,
                         struct strings *matches)
{
    const struct approvals *approvals = &((struct permissions_setup *)owner)->requests.approvals;

    wildcards_match(&approvals->permissions, approvals->boundary->workspace, folder, entries, count, matches);
}

static bool on_matches(void *owner, const struct strings *matches, struct error *error)
{
    struct approvals *approvals = &((struct permissions_setup *)owner)->requests.approvals;

    return wildcards_expand(&approvals->permissions, approvals->boundary->workspace, matches, error);
}

static void note_missing(struct rights *missing, const struct rights *rights)
{
    struct stat status;

    rights_free(missing);
    for (size_t i = 0; i < rights->count && !backend->guards_missing_paths; i++)
        if (!path_status(rights->rules[i].path, &status))
            rights_add(missing, rights->rules[i].path, 0, rights->rules[i].denied, NULL);
}

static bool on_run(void *owner, const struct strings *words, int proxy_channel, struct error *error)
{
    struct permissions_setup *setup = owner;

    approvals_settle(&setup->requests.approvals);
    rights_free(&setup->first_box);
    if (!words) {
        permissions_to_dsh_rights(&setup->requests.approvals.permissions, &setup->first_box);
        note_missing(&setup->requests.missing, &setup->first_box);
        return true;
    }
    setup->has_run_command =
        approval_requests_await(&setup->requests, words, proxy_channel, &setup->first_box, error);
    return setup->has_run_command;
}

/* They come first, so that the user's own --env outranks them. */
static void add_strict_variables(struct strings *passed)
{
    struct strings all = {0};

    profile_words("permissions/commands.txt", "strict-variable", &all);
    strings_add_all(&all, passed);
    strings_free(passed);
    *passed = all;
}

bool permissions_setup_open(struct permissions_setup *setup, struct boundary *boundary, const char *config,
                            bool is_strict, struct run_request *request, struct error *error)
{
    setup->authorizer = approval_requests_authorizer(&setup->requests);
    setup->authorizer.match_folder = match_folder;
    setup->authorizer.on_matches = on_matches;
    setup->authorizer.on_run = on_run;
    if (!approvals_open(&setup->requests.approvals, boundary, config, is_strict, error))
        return false;
    limits_fall_back(&request->limits, &setup->requests.approvals.permissions.limits);
    if (setup->requests.approvals.permissions.count) {
        request->authorizer = &setup->authorizer;
        request->box.rights = &setup->first_box;
    }
    if (is_strict)
        add_strict_variables(&request->box.passed);
    return true;
}

void permissions_setup_describe(const struct run_request *request, FILE *out)
{
    const struct approval_requests *requests = request->authorizer ? request->authorizer->owner : NULL;
    struct text text = {0};

    if (requests)
        listing_add_permissions(&text, requests->approvals.boundary, &requests->approvals.permissions);
    else
        text_add(&text, "\n# Permissions: no rules, so commands run without asking, inside the box\n");
    text_add(&text, "\n# Limits: ");
    limits_add_all(&text, &request->limits);
    text_add(&text, "\n");
    fputs(text_string(&text), out);
    text_free(&text);
}

void permissions_setup_close(struct permissions_setup *setup, int status)
{
    bool has_failed = status != EXIT_HOLDS && status != EXIT_BAD_INPUT && status != EXIT_NO_BOX;

    if (setup->has_run_command && has_failed && approvals_may_ask(&setup->requests.approvals))
        tell_user("if the box refused something that the command needs, ask for it on a line of its own:\n"
                  "  dsh-airlock --ask ... --exec sh -c '# ask: delete PATH\n  COMMAND'");
    approvals_close(&setup->requests.approvals);
    rights_free(&setup->requests.missing);
    rights_free(&setup->first_box);
}
