#include "launcher/approvals/approvals.h"

#include "launcher/approvals/remember.h"
#include "launcher/permissions/load.h"
#include "launcher/reader/readers.h"
#include "lib/base/memory.h"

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
    approvals->reads_lines = calls_for_reading(&approvals->permissions);
    if (approvals->reads_lines && !(approvals->parser = boundary_find_program(boundary, SYNTAX_PROGRAM)))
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

bool approvals_remember(struct approvals *approvals, const struct permissions *granted, struct error *error)
{
    if (!permissions_remember(approvals->boundary, approvals->file, granted, error))
        return false;
    permissions_add_all(&approvals->permissions, granted);
    approvals_settle(approvals);
    return true;
}
