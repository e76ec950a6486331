#include "launcher/reader/required_rights.h"

#include <string.h>

#include "launcher/permissions/listing.h"
#include "launcher/reader/required_paths.h"
#include "lib/base/memory.h"

static bool covers_step(const char *subject, const void *step)
{
    return strcmp(subject, EVERY_COMMAND) == 0 || step_matches(step, subject);
}

static bool follow(struct required_rights *required, struct ruling ruling, const char *subject,
                   unsigned right, struct error *error)
{
    if (!ruling.rule)
        return true;
    if (ruling.permission == PERMISSION_ASK)
        permissions_grant(&required->asked, ruling.rule->kind, subject, right);
    if (ruling.permission == PERMISSION_ALLOW && right == RIGHT_NETWORK
        && strcmp(ruling.rule->subject, EVERY_COMMAND) != 0)
        permissions_grant(&required->implied, SUBJECT_COMMAND, subject, right);
    return ruling.permission != PERMISSION_DENY
        || permissions_refuse(required->boundary, ruling.rule, right, error);
}

/* The commands of a run have a loopback of their own, which is no network. */
static bool stays_on_loopback(const struct step *step)
{
    bool names_loopback = false;

    for (size_t i = 0; i < step->operands.count; i++) {
        struct cursor rest = cursor_of(step->operands.items[i]), scheme;
        bool is_url = cursor_take_until(&rest, "://", &scheme);

        if (cursor_starts_with(rest, "localhost") || cursor_starts_with(rest, "127.0.0.1")
            || cursor_starts_with(rest, "[::1]"))
            names_loopback = true;
        else if (is_url)
            return false;
    }
    return names_loopback;
}

static bool want_command(struct required_rights *required, const struct step *step, struct error *error)
{
    struct ruling run =
        permissions_decide(required->permissions, SUBJECT_COMMAND, covers_step, step, RIGHT_RUN);
    struct ruling network =
        permissions_decide(required->permissions, SUBJECT_COMMAND, covers_step, step, RIGHT_NETWORK);
    const char *connects = stays_on_loopback(step) ? NULL : step_is(step, STEP_CONNECTS);

    if (network.rule && strcmp(network.rule->subject, EVERY_COMMAND) != 0)
        connects = network.rule->subject;
    return (!run.rule || follow(required, run, run.rule->subject, RIGHT_RUN, error))
        && (!connects || follow(required, network, connects, RIGHT_NETWORK, error));
}

/* "delete ./a", "execute gh" or "network". */
static bool want_requested(struct required_rights *required, const char *request, const char *folder,
                           struct error *error)
{
    struct cursor rest = cursor_of(request), name = {0};

    cursor_take_item(&rest, ' ', &name);

    unsigned right = right_named(name);
    if (right == RIGHT_NETWORK)
        return follow(required, permissions_for_command(required->permissions, EVERY_COMMAND, right),
                      EVERY_COMMAND, right, error);
    if (!(right & RIGHTS_ALL) || !rest.size)
        return fail(error,
                    "\"# ask:\" takes read, write, create, delete or execute and one path; or network");

    char *word = cursor_copy(cursor_trim(rest));
    bool may_ask = required_paths_of_request(required, folder, word, right, error);
    free(word);
    return may_ask;
}

bool required_rights_of_script(struct required_rights *required, const struct script *script,
                               const char *folder, struct error *error)
{
    for (size_t i = 0; i < script->requests.count; i++)
        if (!want_requested(required, script->requests.items[i], folder, error))
            return false;
    for (size_t i = 0; i < script->count; i++) {
        const struct step *step = &script->steps[i];

        if (!required_paths_of_step(required, step, error)
            || (!step->is_redirection && !want_command(required, step, error)))
            return false;
    }
    return required->asked.count <= GRANT_LIMIT
        || fail(error, "it needs more than %d approvals at once; split it up", GRANT_LIMIT);
}

void required_rights_free(struct required_rights *required)
{
    permissions_free(&required->asked);
    permissions_free(&required->implied);
    programs_free(&required->programs);
}
