#include "launcher/plan/plan.h"

#include <string.h>

#include "lib/base/file.h"
#include "lib/base/memory.h"

static struct box_path *find_entry(const struct box_plan *plan, const char *path)
{
    for (size_t i = 0; i < plan->path_count; i++)
        if (strcmp(plan->paths[i].path, path) == 0)
            return &plan->paths[i];
    return NULL;
}

struct box_path *plan_set(struct box_plan *plan, const char *path, enum box_access access, enum box_kind kind)
{
    struct box_path *entry = find_entry(plan, path);

    if (!entry) {
        plan->paths = grow_array(plan->paths, plan->path_count, sizeof *plan->paths);
        entry = &plan->paths[plan->path_count++];
        *entry = (struct box_path){copy_string(path)};
    }
    entry->access = access;
    entry->kind = kind;
    return entry;
}

void plan_add_links(struct box_plan *plan, const struct links *links)
{
    for (size_t i = 0; i < links->paths.count; i++) {
        if (!strings_contain(&plan->links.paths, links->paths.items[i])) {
            strings_add(&plan->links.paths, links->paths.items[i]);
            strings_add(&plan->links.targets, links->targets.items[i]);
        }
    }
}

void plan_adopt_file(struct box_plan *plan, const char *path, struct text *content)
{
    plan->file_contents = grow_array(plan->file_contents, plan->file_paths.count, sizeof *content);
    plan->file_contents[plan->file_paths.count] = *content;
    strings_add(&plan->file_paths, path);
    *content = (struct text){0};
}

void plan_add_file(struct box_plan *plan, const char *path, const char *content)
{
    struct text copy = {0};

    text_add(&copy, content);
    plan_adopt_file(plan, path, &copy);
}

void plan_set_variable(struct box_plan *plan, const char *assignment)
{
    size_t name_size = strcspn(assignment, "=") + 1;

    for (size_t i = 0; i < plan->environment.count; i++) {
        if (strncmp(plan->environment.items[i], assignment, name_size) == 0) {
            free(plan->environment.items[i]);
            plan->environment.items[i] = copy_string(assignment);
            return;
        }
    }
    strings_add(&plan->environment, assignment);
}

void plan_printf_variable(struct box_plan *plan, const char *format, ...)
{
    struct text assignment = {0};
    va_list list;

    va_start(list, format);
    text_vprintf(&assignment, format, list);
    va_end(list);
    plan_set_variable(plan, text_string(&assignment));
    text_free(&assignment);
}

const char *plan_variable(const struct box_plan *plan, const char *name)
{
    for (size_t i = 0; i < plan->environment.count; i++) {
        struct cursor rest = cursor_of(plan->environment.items[i]);

        if (cursor_skip(&rest, name) && cursor_skip(&rest, "="))
            return rest.data;
    }
    return NULL;
}

bool plan_shows_within(const struct box_plan *plan, const char *folder)
{
    for (size_t i = 0; i < plan->path_count; i++)
        if (plan->paths[i].access != BOX_HIDDEN && path_is_within(plan->paths[i].path, folder))
            return true;
    for (size_t i = 0; i < plan->links.paths.count; i++)
        if (path_is_within(plan->links.paths.items[i], folder))
            return true;
    return false;
}

enum box_access plan_access_around(const struct box_plan *plan, const char *path)
{
    const struct box_path *deepest = NULL;

    for (const struct box_path *entry = plan->paths; entry && entry < plan->paths + plan->path_count; entry++)
        if (path_is_within(path, entry->path) && strcmp(path, entry->path) != 0
            && (!deepest || strlen(entry->path) > strlen(deepest->path)))
            deepest = entry;
    return deepest ? deepest->access : BOX_HIDDEN;
}

enum box_access plan_access(const struct box_plan *plan, const char *path)
{
    const struct box_path *entry = find_entry(plan, path);

    return entry ? entry->access : plan_access_around(plan, path);
}

char *plan_top_in_temp(const struct box_plan *plan, const char *path)
{
    const char *temp = plan->shared ? plan->shared->temp : plan->temp;
    struct cursor rest = cursor_of(path), name;

    return cursor_skip(&rest, temp) && cursor_skip(&rest, "/") && cursor_take_item(&rest, '/', &name)
        ? format_string("%s/%.*s", temp, CURSOR_FORMAT(name))
        : NULL;
}

static void drop_needless_entries(struct box_plan *plan)
{
    for (size_t i = plan->path_count; i-- > 0;) {
        if (!plan->paths[i].is_pinned
            && plan->paths[i].access == plan_access_around(plan, plan->paths[i].path)) {
            free(plan->paths[i].path);
            plan->paths[i] = plan->paths[--plan->path_count];
        }
    }
}

static void pin_folders_above(struct box_plan *plan, const char *path)
{
    if (plan_access_around(plan, path) != BOX_WRITE)
        return;

    char *folder = folder_of(path);
    plan_set(plan, folder, BOX_WRITE, BOX_FOLDER);
    pin_folders_above(plan, folder);
    free(folder);
}

static int compare_paths(const void *a, const void *b)
{
    return strcmp(((const struct box_path *)a)->path, ((const struct box_path *)b)->path);
}

void plan_settle(struct box_plan *plan)
{
    drop_needless_entries(plan);
    for (size_t i = 0, count = plan->path_count; i < count; i++)
        if (plan->paths[i].is_pinned
            || (plan->paths[i].access != BOX_WRITE && plan->paths[i].kind != BOX_SPECIAL))
            pin_folders_above(plan, plan->paths[i].path);
    if (plan->path_count)
        qsort(plan->paths, plan->path_count, sizeof *plan->paths, compare_paths);
}

void plan_copy(struct box_plan *copy, const struct box_plan *plan)
{
    *copy = *plan;
    copy->paths = NULL;
    copy->path_count = 0;
    copy->links = (struct links){0};
    copy->withheld = copy->command = copy->environment = copy->redirections = (struct strings){0};
    for (size_t i = 0; i < plan->path_count; i++)
        plan_set(copy, plan->paths[i].path, plan->paths[i].access, plan->paths[i].kind);
    plan_add_links(copy, &plan->links);
    strings_add_all(&copy->withheld, &plan->withheld);
    strings_add_all(&copy->environment, &plan->environment);
}

void plan_free(struct box_plan *plan)
{
    rights_free(&plan->rights);
    git_paths_free(&plan->git);
    strings_free(&plan->essentials);
    strings_free(&plan->scratch);
    strings_free(&plan->redirections);
    for (size_t i = 0; i < plan->path_count; i++)
        free(plan->paths[i].path);
    free(plan->paths);
    free(plan->temp);
    links_free(&plan->links);
    for (size_t i = 0; i < plan->file_paths.count; i++)
        text_free(&plan->file_contents[i]);
    free(plan->file_contents);
    strings_free(&plan->file_paths);
    strings_free(&plan->withheld);
    strings_free(&plan->command);
    strings_free(&plan->environment);
}

void git_paths_free(struct git_paths *git)
{
    strings_free(&git->folders);
    strings_free(&git->frozen);
    strings_free(&git->settings);
    strings_free(&git->trees);
    strings_free(&git->mediated);
}

bool ports_contain(const struct box_ports *ports, uint16_t port)
{
    for (size_t i = 0; i < ports->count; i++)
        if (ports->items[i] == port)
            return true;
    return false;
}

bool ports_add(struct box_ports *ports, uint16_t port)
{
    if (ports_contain(ports, port))
        return true;
    if (ports->count == BOX_PORT_LIMIT)
        return false;
    ports->items[ports->count++] = port;
    return true;
}
