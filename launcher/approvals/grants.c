#include "launcher/approvals/grants.h"

#include <ctype.h>
#include <limits.h>
#include <string.h>

#include "launcher/permissions/listing.h"
#include "lib/base/memory.h"

#define UNSOUND "it changed while it was read, or its reader is at fault; try again"

/* Rules are compared as text, so another name for a path would get round them. */
static bool is_real_path(const char *path)
{
    char *real = path[0] == '/' ? path_resolve(path, NULL, NULL) : NULL;
    bool is_real = real && strcmp(real, path) == 0;

    free(real);
    return is_real;
}

/* --strict lets git save in the workspace's own repository. One that is nested gets the same. */
static bool is_repository(struct ruling ruling, const char *path, unsigned right)
{
    struct stat status;

    return right == RIGHT_DELETE && ruling.rule->is_preset && strcmp(path_name(path), ".git") == 0
        && path_status(path, &status) && S_ISDIR(status.st_mode);
}

/* What is allowed already is among the standing rights, but for the network of a command that a rule names.
 */
static bool add_right(struct grants *grants, const struct approvals *approvals, const char *subject,
                      unsigned right, bool is_implied, struct error *error)
{
    enum subject_kind kind = right & RIGHTS_ALL ? SUBJECT_PATH : SUBJECT_COMMAND;
    struct ruling ruling = kind == SUBJECT_PATH
        ? permissions_for_path(&approvals->permissions, subject, right)
        : permissions_for_command(&approvals->permissions, subject, right);

    if (kind == SUBJECT_PATH && !is_real_path(subject))
        return fail(error, UNSOUND);
    if (ruling.permission == PERMISSION_DENY)
        return permissions_refuse(approvals->boundary, ruling.rule, right, error);
    if (ruling.permission == PERMISSION_ASK)
        permissions_grant(is_implied && is_repository(ruling, subject, right) ? &grants->implied
                                                                              : &grants->asked,
                          kind, subject, right);
    if (ruling.permission == PERMISSION_ALLOW && right == RIGHT_NETWORK
        && strcmp(ruling.rule->subject, EVERY_COMMAND) != 0)
        permissions_grant(&grants->implied, kind, subject, right);
    return true;
}

static bool add_list(struct grants *grants, const struct approvals *approvals, const cJSON *list,
                     bool is_implied, struct error *error)
{
    const cJSON *need;

    if (cJSON_GetArraySize(list) > GRANT_LIMIT + is_implied)
        return fail(error, UNSOUND);
    cJSON_ArrayForEach (need, list) {
        const char *subject = json_string(need, "subject");

        if (!subject || strlen(subject) >= PATH_MAX)
            return fail(error, "it names a path that is too long");
        for (unsigned right = RIGHT_READ; right <= RIGHT_NETWORK; right <<= 1)
            if (json_count(need, "rights") & right
                && !add_right(grants, approvals, subject, right, is_implied, error))
                return false;
    }
    return true;
}

bool grants_of_needs(struct grants *grants, const struct approvals *approvals, const struct message *needs,
                     struct error *error)
{
    return add_list(grants, approvals, json_member(needs->body, "asked"), false, error)
        && add_list(grants, approvals, json_member(needs->body, "implied"), true, error);
}

/* "Always" writes the name as a rule, where it must not read as a pattern. */
static bool is_in_tool_name(uint8_t byte)
{
    return isalnum(byte) || byte == '_' || byte == '-' || byte == '.';
}

bool grants_of_tool(struct grants *grants, const struct approvals *approvals, const char *name,
                    struct error *error)
{
    if (!cursor_is_all(cursor_of(name), is_in_tool_name))
        return fail(error, "its name is not that of a tool");

    struct ruling ruling = permissions_for_tool(&approvals->permissions, name);
    if (ruling.permission == PERMISSION_ASK)
        permissions_grant(&grants->asked, SUBJECT_TOOL, name, RIGHT_RUN);
    return ruling.permission != PERMISSION_DENY
        || permissions_refuse(approvals->boundary, ruling.rule, RIGHT_RUN, error);
}

void grants_to_rights(const struct grants *grants, const struct permissions *permissions,
                      struct rights *rights)
{
    struct permissions all = {.file = permissions->file};

    permissions_add_all(&all, permissions);
    permissions_add_all(&all, &grants->asked);
    permissions_add_all(&all, &grants->implied);
    permissions_to_command_rights(&all, rights);
    for (size_t i = permissions->count; i < all.count; i++)
        if (all.rules[i].rights[PERMISSION_ALLOW] & RIGHT_NETWORK)
            rights->is_offline = false;
    permissions_free(&all);
}

void grants_free(struct grants *grants)
{
    permissions_free(&grants->asked);
    permissions_free(&grants->implied);
}
