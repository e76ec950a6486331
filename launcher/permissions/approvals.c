#include "launcher/permissions/approvals.h"

#include "launcher/permissions/load.h"
#include "launcher/permissions/remember.h"
#include "launcher/permissions/syntax.h"
#include "lib/base/memory.h"
#include "lib/ipc/message.h"
#include "lib/process/process.h"

/* A denial of delete counts: see want_work_tree(). */
static bool calls_for_reading(const struct permissions *permissions)
{
    for (size_t i = 0; i < permissions->count; i++) {
        const struct permission_rule *rule = &permissions->rules[i];

        if (rule->kind == SUBJECT_COMMAND
            || ((rule->kind == SUBJECT_PATH || rule->kind == SUBJECT_PATTERN)
                && (rule->rights[PERMISSION_ASK] || rule->rights[PERMISSION_DENY] & RIGHT_DELETE)))
            return true;
    }
    return false;
}

bool approvals_open(struct approvals *approvals, struct boundary *boundary, const char *config,
                    bool is_strict, struct error *error)
{
    approvals->boundary = boundary;
    approvals->permissions.file = approvals->file = format_string("%s/permissions.yaml", config);
    if (!permissions_load(&approvals->permissions, boundary, is_strict, error))
        return false;
    if (calls_for_reading(&approvals->permissions)
        && !(approvals->parser = boundary_find_program(boundary, SYNTAX_PROGRAM)))
        tell_user("install " SYNTAX_PROGRAM
                  ", with apt-get or brew. Until then the kernel still enforces the path and network rules, "
                  "but commands cannot be read before they run. So a command that would ask you is refused, "
                  "and \"run\" rules do not apply");
    return true;
}

void approvals_settle(struct approvals *approvals)
{
    rights_free(&approvals->standing);
    permissions_to_command_rights(&approvals->permissions, &approvals->standing);
}

void approvals_close(struct approvals *approvals)
{
    permissions_free(&approvals->permissions);
    rights_free(&approvals->standing);
    free(approvals->file);
    free(approvals->parser);
}

bool approvals_may_ask(const struct approvals *approvals)
{
    for (size_t i = 0; i < approvals->permissions.count; i++)
        if (approvals->permissions.rules[i].rights[PERMISSION_ASK])
            return true;
    return false;
}

bool approvals_review(const struct approvals *approvals, const struct strings *words, const char *folder,
                      struct required_rights *required, struct error *error)
{
    struct script script = {approvals->parser, approvals->boundary->home};

    *required = (struct required_rights){approvals->boundary, &approvals->permissions};

    bool may_run = (script_add_command(&script, words->items, words->count, folder, error)
                    || fail_within(error, "it cannot be read, so fix it or put it in a file"))
        && required_rights_of_script(required, &script, folder, error);
    script_free(&script);
    return may_run;
}

bool approvals_take_answer(struct approvals *approvals, const struct required_rights *required,
                           const cJSON *message, struct error *error)
{
    enum answer answer = question_read_answer(message, required, error);

    if (answer == ANSWER_ALWAYS) {
        if (!permissions_remember(approvals->boundary, approvals->file, &required->asked, error))
            tell_user("your \"always\" holds for this run only: %s", error->text);
        permissions_add_all(&approvals->permissions, &required->asked);
        approvals_settle(approvals);
    }
    return answer != ANSWER_NO;
}

static bool ask_and_wait(struct approvals *approvals, const struct required_rights *required,
                         const struct strings *words, int proxy_channel, struct error *error)
{
    char *shown = question_show_command(approvals->boundary, words, approvals->boundary->workspace);
    int channel = question_open_channel(proxy_channel, error);
    bool is_granted = channel >= 0 && question_ask(channel, 1, required, shown, error);

    if (is_granted) {
        struct message message = message_receive(channel, PROXY_TO_AUTHORIZER);

        is_granted = approvals_take_answer(approvals, required, message.body, error);
        message_free(&message);
    }
    descriptor_close(&channel);
    free(shown);
    return is_granted;
}

bool approvals_await(struct approvals *approvals, const struct strings *words, int proxy_channel,
                     struct rights *rights, struct error *error)
{
    struct required_rights required;
    bool may_run = approvals_review(approvals, words, approvals->boundary->workspace, &required, error)
        && (!required.asked.count || ask_and_wait(approvals, &required, words, proxy_channel, error));

    if (may_run)
        required_rights_grant(&required, rights);
    required_rights_free(&required);
    return may_run || fail_within(error, "the command did not run");
}
