#include "launcher/box_config/grant_check.h"

#include <string.h>

#include "launcher/sandbox/backend.h"
#include "lib/base/memory.h"
#include "lib/base/profile.h"

/* The real home is hidden only until a rule says otherwise. Every other entry is there for a reason. */
unsigned grant_ceiling(const struct box_plan *plan, const struct boundary *boundary, const char *path)
{
    enum box_access access = plan_access(plan, path);

    if (access != BOX_HIDDEN)
        return access == BOX_READ ? RIGHT_READ | RIGHT_EXECUTE : RIGHTS_ALL;
    for (const struct box_path *entry = plan->paths; entry < plan->paths + plan->path_count; entry++)
        if (boundary_hides_by(boundary, entry->path, path) && strcmp(entry->path, boundary->user_home) != 0)
            return 0;
    return RIGHTS_ALL;
}

static const char *first_held(const char *folder, const struct strings *paths)
{
    for (size_t i = 0; i < paths->count; i++)
        if (path_holds(folder, paths->items[i]))
            return paths->items[i];
    return NULL;
}

static bool is_system(const char *path)
{
    struct strings folders = {0};
    bool found = false;

    profile_words(backend->system_table, "system", &folders);
    for (size_t i = 0; i < folders.count; i++)
        found |= path_holds(folders.items[i], path) || path_holds(path, folders.items[i]);
    strings_free(&folders);
    return found;
}

/* The launcher runs programs from PATH, and follows the plan's links, outside the box. */
static void list_trusted(const struct box_plan *plan, const struct path_rules *rules, struct strings *paths)
{
    const struct boundary *boundary = rules->boundary;
    const struct strings *lists[] = {&boundary->hidden, rules->guarded, &plan->links.paths,
                                     &(struct strings){(char *[]){(char *)plan->program, boundary->root}, 2}};
    struct cursor folders = cursor_of(getenv("PATH")), folder;

    for (size_t i = 0; i < COUNT_OF(lists); i++) {
        for (size_t j = 0; j < lists[i]->count; j++)
            if (plan_access_around(plan, lists[i]->items[j]) != BOX_WRITE)
                strings_add(paths, lists[i]->items[j]);
    }
    while (cursor_take_item(&folders, ':', &folder)) {
        char *path = cursor_starts_with(folder, "/") ? path_resolve_from("/", folder) : NULL;

        if (path && plan_access(plan, path) != BOX_WRITE)
            strings_add(paths, path);
        free(path);
    }
}

bool grant_check(const struct box_plan *plan, const struct path_rules *rules, const struct path_rule *rule,
                 struct error *error)
{
    struct strings own = {0}, trusted = {0};
    const char *held;
    bool is_fine = true;

    profile_words(backend->system_table, "own", &own);
    if (rule->allowed & RIGHTS_TO_CHANGE)
        list_trusted(plan, rules, &trusted);
    if (rule->allowed & RIGHTS_TO_CHANGE && is_system(rule->path))
        is_fine = fail(error, "%s is a system folder, so no rule can make it writable", rule->path);
    else if (boundary_is_private(rules->boundary, rule->path) || first_held(rule->path, &own)
             || path_is_within(rule->path, "/proc"))
        is_fine =
            fail(error, "%s cannot be shown in the box; name just the folder that is needed", rule->path);
    else if ((held = first_held(rule->path, &trusted)))
        is_fine = fail(error,
                       "no rule can make %s writable, because programs outside the box trust %s; name only "
                       "the folder that you need",
                       rule->path, held);
    strings_free(&own);
    strings_free(&trusted);
    return is_fine;
}
