/* How Linux enforces what the plan's mounts cannot say. Landlock grants rights to a folder and all under it,
 * and nothing deeper takes one away. So where a path has less than a folder above it:
 *
 *   execute  it is mounted `noexec` before the root is made
 *   delete   Landlock grants it in neither, and deleter_linux.c deletes what may be deleted
 *   create   the rule is refused */
#include <fcntl.h>
#include <string.h>

#include "launcher/guest/linux/landlock_rules.h"
#include "launcher/sandbox/linux/linux.h"
#include "lib/base/memory.h"
#include "lib/process/landlock.h"

static bool is_above(const struct path_rule *folder, const struct path_rule *rule)
{
    return path_is_within(rule->path, folder->path) && strcmp(rule->path, folder->path) != 0;
}

/* Whether Landlock would hand a right down to a path that is shown without it. */
static bool would_inherit(const struct rights *rights, const struct path_rule *rule, unsigned right)
{
    for (size_t i = 0; i < rights->count && rule->allowed & RIGHT_READ && rule->denied & right; i++)
        if (rights->rules[i].allowed & right && is_above(&rights->rules[i], rule))
            return true;
    return false;
}

static bool is_folder(const char *path)
{
    struct stat status;

    return path_status(path, &status) && S_ISDIR(status.st_mode);
}

static bool check_rule(const struct rights *rights, const struct path_rule *rule, struct error *error)
{
    if (rule_needs_landlock(rule) && !landlock_handles(ACCESS_REFER))
        return fail(error,
                    "this kernel cannot enforce a rule on create, delete or execute in %s. That needs Linux "
                    "5.19 or later, with Landlock turned on",
                    rule->path);
    if (rule_writes_but_denies(rule, RIGHT_CREATE) && would_inherit(rights, rule, RIGHT_CREATE)
        && is_folder(rule->path))
        return fail(error,
                    "Linux cannot deny create in %s while it is writable, because a folder above it allows "
                    "create; allow create there, or deny write too",
                    rule->path);
    if (would_inherit(rights, rule, RIGHT_EXECUTE)
        && (path_is_within("/usr/bin", rule->path) || path_is_within("/usr/lib", rule->path)))
        return fail(error, "Linux cannot deny execute for all of %s; name the programs, or use --strict",
                    rule->path);
    return true;
}

bool rights_check(const struct rights *rights, struct error *error)
{
    for (const struct path_rule *rule = rights->rules; rule && rule < rights->rules + rights->count; rule++)
        if (!check_rule(rights, rule, error))
            return rule->origin && fail_within(error, "%s", rule->origin);
    return true;
}

static bool needs_noexec(const struct rights *rights, const struct path_rule *rule)
{
    struct stat status;

    return would_inherit(rights, rule, RIGHT_EXECUTE) && path_status(rule->path, &status);
}

static bool is_spared_from_noexec(const struct rights *rights, const struct path_rule *rule)
{
    struct stat status;

    for (size_t i = 0; i < rights->count && rule->allowed & RIGHT_EXECUTE; i++)
        if (is_above(&rights->rules[i], rule) && needs_noexec(rights, &rights->rules[i]))
            return path_status(rule->path, &status);
    return false;
}

/* The deepest go first, and keep their own flags in the copy of a folder above. */
bool rights_mount(const struct rights *rights, struct error *error)
{
    for (size_t i = rights->count; i-- > 0;) {
        const struct path_rule *rule = &rights->rules[i];

        if ((needs_noexec(rights, rule) || is_spared_from_noexec(rights, rule))
            && !mount_on_itself(rule->path, rule->allowed & RIGHT_EXECUTE))
            return fail_errno(error, "cannot limit execute in %s", rule->path);
    }
    return true;
}
