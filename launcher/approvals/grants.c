#include "launcher/approvals/grants.h"

#include <limits.h>
#include <string.h>

#include "launcher/permissions/listing.h"
#include "launcher/permissions/programs.h"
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

/* The user is shown the pattern, so a reader may only pick one of theirs or of ours. */
static bool is_known_pattern(const struct permissions *permissions, const char *pattern)
{
    struct strings ours = {0};
    bool is_known = strcmp(pattern, EVERY_COMMAND) == 0;

    command_patterns_add("connects", &ours);
    command_patterns_add("cargo", &ours);
    is_known |= strings_contain(&ours, pattern);
    for (const struct permission_rule *rule = permissions->rules;
         rule && rule < permissions->rules + permissions->count; rule++)
        is_known |= rule->kind == SUBJECT_COMMAND && strcmp(rule->subject, pattern) == 0;
    strings_free(&ours);
    return is_known;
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

    if (kind == SUBJECT_PATH ? !is_real_path(subject) : !is_known_pattern(&approvals->permissions, subject))
        return fail(error, UNSOUND);

    struct ruling ruling = kind == SUBJECT_PATH
        ? permissions_for_path(&approvals->permissions, subject, right)
        : permissions_for_command(&approvals->permissions, subject, right);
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

bool grants_of_answer(struct grants *grants, const struct approvals *approvals, const struct message *answer,
                      struct error *error)
{
    const char *text = json_string(answer->body, "text");

    if (answer->type != MESSAGE_NEEDS)
        return fail(error, "%s", text ? text : "it took too long to read, or its reader failed");
    grants->summary = copy_string(json_string(answer->body, "summary"));
    return add_list(grants, approvals, json_member(answer->body, "asked"), false, error)
        && add_list(grants, approvals, json_member(answer->body, "implied"), true, error);
}

bool grants_of_tool(struct grants *grants, const struct approvals *approvals, const char *name,
                    struct error *error)
{
    struct ruling ruling = permissions_for_tool(&approvals->permissions, name);

    grants->summary = format_string("run for %s", name);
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
    free(grants->summary);
}
