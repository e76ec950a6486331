#include "launcher/box_config/path_rules.h"

#include <string.h>

#include "launcher/box_config/grant_check.h"
#include "launcher/sandbox/backend.h"
#include "lib/base/file.h"
#include "lib/base/memory.h"

struct builder {
    struct box_plan *plan;
    const struct path_rules *rules;
    struct rights resolved; /* the rules, with no link in their paths */
    struct links links;     /* that led to them */
    struct strings scratch; /* the temp folders, and the like */
};

static bool blame(const struct path_rule *rule, struct error *error)
{
    return rule->origin && fail_within(error, "%s", rule->origin);
}

static bool add_resolved(struct builder *builder, const struct path_rule *rule, struct error *error)
{
    const struct boundary *boundary = builder->rules->boundary;
    struct links links = {0};
    char *path = boundary_trace(boundary, rule->path, &links, error),
         *git = format_string("%s/.git", boundary->workspace);

    /* A command must not stop all later ones by putting a link where a rule only allows. */
    bool is_fine =
        path || (!rule->denied && (!rule->origin || builder->rules->is_late)) || blame(rule, error);

    /* Leave to execute a program never shows it. */
    if (path
        && (rule->allowed != RIGHT_EXECUTE || rule->denied || rule->origin
            || plan_access(builder->plan, path) != BOX_HIDDEN))
        rights_add(&builder->resolved, path, rule->allowed, rule->denied, rule->origin);
    if (path && rule->askable)
        builder->resolved.rules[builder->resolved.count - 1].askable = rule->askable;
    if (path && strcmp(path, git) == 0 && builder->rules->scope->shared_repository)
        rights_add(&builder->resolved, builder->rules->scope->shared_repository, rule->allowed, rule->denied,
                   rule->origin);
    for (size_t i = 0; rule->allowed & RIGHT_READ && i < links.paths.count; i++) {
        strings_add(&builder->links.paths, links.paths.items[i]);
        strings_add(&builder->links.targets, links.targets.items[i]);
    }
    links_free(&links);
    free(path);
    free(git);
    return is_fine;
}

static void add_frozen(struct builder *builder)
{
    const struct strings *frozen = &builder->rules->report->git.frozen;
    struct stat status;

    for (size_t i = 0; i < frozen->count; i++)
        if (scope_is_granted(builder->rules->scope, frozen->items[i])
            && (backend->guards_missing_paths || path_status(frozen->items[i], &status)))
            rights_add(&builder->resolved, frozen->items[i], 0, RIGHTS_TO_CHANGE, NULL);
}

/* A right is of no use without read; and a file that can be replaced can be written. */
static unsigned rounded(unsigned rights)
{
    return !(rights & RIGHT_READ) ? 0 : rights & RIGHT_WRITE ? rights : rights & ~RIGHTS_TO_CHANGE;
}

static const char *origin_at(const struct rights *resolved, const char *path)
{
    for (size_t i = resolved->count; i-- > 0;)
        if (strcmp(resolved->rules[i].path, path) == 0)
            return resolved->rules[i].origin;
    return NULL;
}

static unsigned rights_for(const struct builder *builder, const char *path)
{
    const struct box_plan *plan = builder->plan;
    unsigned at_root = rights_at(&builder->resolved, "/", RIGHT_EXECUTE) & RIGHT_EXECUTE;
    unsigned ceiling = grant_ceiling(plan, builder->rules->boundary, path);
    unsigned given = plan_access(plan, path) == BOX_HIDDEN ? 0 : ceiling;

    if (strcmp(path, "/") == 0)
        return at_root;
    if (strings_contain(&plan->essentials, path))
        return RIGHT_READ | RIGHT_EXECUTE;
    if (strings_contain(&builder->scratch, path)) /* only the user's own rule for / stops programs here */
        return RIGHT_READ | RIGHTS_TO_CHANGE | (origin_at(&builder->resolved, "/") ? at_root : RIGHT_EXECUTE);
    return rounded(rights_at(&builder->resolved, path, given) & ceiling
                   & ~(builder->rules->is_read_only ? RIGHTS_TO_CHANGE : 0));
}

static bool check_allowed(const struct builder *builder, const struct path_rule *rule, struct error *error)
{
    const struct box_plan *plan = builder->plan;
    unsigned wanted = rule->allowed & ~RIGHT_EXECUTE,
             ceiling = grant_ceiling(plan, builder->rules->boundary, rule->path);
    bool is_hidden = plan_access(plan, rule->path) == BOX_HIDDEN;
    unsigned ruled = rights_at(&builder->resolved, rule->path, is_hidden ? 0 : ceiling);

    if (wanted && is_hidden && ceiling && !grant_check(plan, builder->rules, rule, error))
        return false;
    if (!rule->origin)
        return true;
    if (wanted & ~ceiling)
        return fail(error, "%s is %s in every box, and no rule can change that", rule->path,
                    ceiling ? "read-only" : "hidden");
    if (wanted & ruled & ~rounded(ruled))
        return fail(error, "what is allowed for %s needs %s too", rule->path,
                    ruled & RIGHT_READ ? "write" : "read");
    return true;
}

static bool check_askable(const struct builder *builder, const struct path_rule *rule, struct error *error)
{
    return !rule->askable
        || check_allowed(builder, &(struct path_rule){rule->path, rule->askable, .origin = rule->origin},
                         error);
}

/* Only delete is judged by name. The rest needs something to mount on, and holds once that is there. A rule
 * that hides a path loses nothing meanwhile. */
static void tell_if_missing(const struct builder *builder, const struct path_rule *rule)
{
    struct stat status;

    if (backend->guards_missing_paths || builder->rules->is_late || !rule->origin
        || path_status(rule->path, &status))
        return;

    char *folder = folder_of(rule->path);
    unsigned around = rights_for(builder, folder), here = rights_for(builder, rule->path);
    free(folder);
    if (here & RIGHT_READ && (around & RIGHT_CREATE ? around & ~here & ~RIGHT_DELETE : here & RIGHT_CREATE))
        tell_user("%s: %s does not exist. On Linux this rule applies only once it exists, so a command can "
                  "create it",
                  rule->origin, rule->path);
}

static bool check_rules(struct builder *builder, struct error *error)
{
    const struct rights *resolved = &builder->resolved;

    plan_add_links(builder->plan, &builder->links);
    for (size_t i = 0; i < resolved->count; i++) {
        const struct path_rule *rule = &resolved->rules[i];

        if (!check_allowed(builder, rule, error) || !check_askable(builder, rule, error))
            return blame(rule, error);
        tell_if_missing(builder, rule);
    }
    return rights_for(builder, builder->plan->workspace) & RIGHT_READ
        || fail(error, "the rules deny reading the workspace, %s; allow read for ./",
                builder->plan->workspace);
}

static void spell_out(const struct builder *builder, struct rights *spelled)
{
    const struct box_plan *plan = builder->plan;
    struct strings paths = {0};

    strings_add(&paths, "/");
    for (size_t i = 0; i < plan->path_count; i++)
        if (plan->paths[i].kind != BOX_MISSING || backend->guards_missing_paths)
            strings_add(&paths, plan->paths[i].path);
    for (size_t i = 0; i < builder->resolved.count; i++)
        strings_add(&paths, builder->resolved.rules[i].path);
    strings_add_all(&paths, &plan->essentials);
    strings_add_all(&paths, &builder->scratch);
    strings_sort(&paths);
    for (size_t i = 0; i < paths.count; i++) {
        const char *path = paths.items[i];
        unsigned rights = rights_for(builder, path);

        if (i == 0 || strcmp(path, paths.items[i - 1]) != 0)
            rights_add(spelled, path, rights, RIGHTS_ALL & ~rights, origin_at(&builder->resolved, path));
    }
    strings_free(&paths);
}

static bool holds_shown(const struct rights *spelled, const char *folder)
{
    for (size_t i = 0; i < spelled->count; i++)
        if (spelled->rules[i].allowed && path_is_within(spelled->rules[i].path, folder))
            return true;
    return false;
}

/* dsh's search tool gives up at a folder that it cannot open. For the rest an error is better: git would take
 * the files of an empty one for deleted. */
static void set_path(struct box_plan *plan, const struct rights *spelled, size_t index)
{
    const struct path_rule *rule = &spelled->rules[index];
    unsigned around = rights_at(&(struct rights){spelled->rules, index}, rule->path, 0);
    enum box_access access = rule->allowed & RIGHT_WRITE ? BOX_WRITE : rule->allowed ? BOX_READ : BOX_HIDDEN;
    bool is_changed = access != plan_access(plan, rule->path);
    bool is_pinned = around & RIGHT_WRITE && access == BOX_WRITE && around & ~rule->allowed;
    struct stat status;

    if (!is_changed && !is_pinned)
        return;

    bool exists = path_status(rule->path, &status) && !S_ISLNK(status.st_mode);
    if (!exists && !backend->guards_missing_paths)
        return;

    struct box_path *entry = plan_set(plan, rule->path, access,
                                      !exists                       ? BOX_MISSING
                                          : S_ISDIR(status.st_mode) ? BOX_FOLDER
                                                                    : BOX_FILE);
    entry->is_pinned = is_pinned;
    entry->is_barred =
        entry->kind == BOX_FOLDER && plan->role != BOX_CALLER && !holds_shown(spelled, rule->path);
}

static void lay_out(struct builder *builder)
{
    struct box_plan *plan = builder->plan;
    struct rights spelled = {0};

    spell_out(builder, &spelled);
    for (size_t i = 1; i < spelled.count; i++) {
        const struct path_rule *rule = &spelled.rules[i];

        if (!strings_contain(&builder->scratch, rule->path)
            && !strings_contain(&plan->essentials, rule->path))
            set_path(plan, &spelled, i);
    }
    plan->rights = spelled;
}

bool path_rules_apply(struct box_plan *plan, const struct path_rules *rules, struct error *error)
{
    size_t count = rules->rights ? rules->rights->count : 0;
    struct builder builder = {plan, rules};
    bool is_fine = true;

    if (!count && !rules->is_read_only)
        return true;
    strings_add_all(&builder.scratch, &plan->scratch);
    strings_add(&builder.scratch, plan->temp);
    if (plan->shared)
        strings_add(&builder.scratch, plan->shared->temp);
    for (size_t i = 0; is_fine && i < count; i++)
        is_fine = add_resolved(&builder, &rules->rights->rules[i], error);
    add_frozen(&builder);
    is_fine = is_fine && check_rules(&builder, error);
    if (is_fine)
        lay_out(&builder);
    rights_free(&builder.resolved);
    links_free(&builder.links);
    strings_free(&builder.scratch);
    return is_fine;
}
