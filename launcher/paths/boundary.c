#include "launcher/paths/boundary.h"

#include <string.h>
#include <unistd.h>

#include "lib/base/memory.h"

const char *boundary_original(const struct boundary *boundary, const char *path)
{
    return boundary->copies && path_is_within(path, boundary->copies) ? path + strlen(boundary->copies)
                                                                      : path;
}

bool boundary_is_writable(const struct boundary *boundary, const char *path)
{
    return path_is_within(path, boundary->workspace) || path_is_within(path, boundary->home)
        || path_is_within_any(path, &boundary->granted) || path_is_within_any(path, &boundary->originals)
        || path_is_within(path, boundary->fake_home);
}

bool boundary_hides_by(const struct boundary *boundary, const char *hidden, const char *path)
{
    return path_is_within(path, hidden)
        && !(boundary_original(boundary, path) != path && path_is_within(boundary->copies, hidden));
}

bool boundary_is_private(const struct boundary *boundary, const char *path)
{
    for (size_t i = 0; i < boundary->hidden.count; i++)
        if (boundary_hides_by(boundary, boundary->hidden.items[i], path))
            return true;
    return path_holds(path, boundary->user_home);
}

bool boundary_is_trusted(const struct boundary *boundary, const char *path)
{
    return !boundary_is_writable(boundary, path) && !boundary_is_private(boundary, path);
}

bool boundary_trusts_links(const struct boundary *boundary, const struct links *links, struct error *error)
{
    for (size_t i = 0; i < links->paths.count; i++)
        if (boundary_is_writable(boundary, links->paths.items[i]))
            return fail(error, "%s is a link that the box could have made; remove it, or name the real path",
                        links->paths.items[i]);
    return true;
}

char *boundary_trace(const struct boundary *boundary, const char *path, struct links *links,
                     struct error *error)
{
    struct links met = {0};
    char *resolved = path_resolve(path, &met, error);

    if (resolved && !boundary_trusts_links(boundary, &met, error))
        replace_string(&resolved, NULL);
    for (size_t i = 0; resolved && links && i < met.paths.count; i++) {
        strings_add(&links->paths, met.paths.items[i]);
        strings_add(&links->targets, met.targets.items[i]);
    }
    links_free(&met);
    if (resolved && path_is_within_any(resolved, &boundary->originals)) {
        char *copy = format_string("%s%s", boundary->copies, resolved);

        replace_string(&resolved, boundary_trace(boundary, copy, NULL, error));
        free(copy);
    }
    return resolved;
}

char *boundary_resolve(const struct boundary *boundary, const char *path, struct error *error)
{
    return boundary_trace(boundary, path, NULL, error);
}

char *boundary_find_program(const struct boundary *boundary, const char *name)
{
    const char *listed = getenv("PATH");
    struct cursor folders = cursor_of(listed && *listed ? listed : "/usr/bin:/bin"), folder;
    char *found = NULL;

    while (!found && cursor_take_item(&folders, ':', &folder)) {
        char *path = format_string("%.*s/%s", CURSOR_FORMAT(folder), name);

        if (cursor_starts_with(folder, "/") && access(path, X_OK) == 0)
            found = boundary_resolve(boundary, path, NULL);
        if (found && !boundary_is_trusted(boundary, found))
            replace_string(&found, NULL);
        free(path);
    }
    return found;
}

void boundary_move_trees(struct boundary *boundary, const struct strings *trees, const char *copies)
{
    for (size_t i = 0, count = boundary->hidden.count; i < count; i++)
        if (path_is_within_any(boundary->hidden.items[i], trees))
            strings_printf(&boundary->hidden, "%s%s", copies, boundary->hidden.items[i]);
    for (size_t i = 0; i < trees->count; i++) {
        strings_add(&boundary->originals, trees->items[i]);
        strings_add(&boundary->hidden, trees->items[i]);
    }
    boundary->copies = copy_string(copies);
    replace_string(&boundary->workspace, format_string("%s%s", copies, boundary->workspace));
}

void boundary_free(struct boundary *boundary)
{
    free(boundary->workspace);
    free(boundary->home);
    free(boundary->fake_home);
    free(boundary->git_dir);
    strings_free(&boundary->granted);
    links_free(&boundary->links);
    free(boundary->user_home);
    free(boundary->root);
    free(boundary->state);
    strings_free(&boundary->hidden);
    strings_free(&boundary->originals);
    free(boundary->copies);
}
