#include "launcher/paths/past_workspaces.h"

#include <string.h>
#include <unistd.h>

#include "launcher/paths/homes.h"
#include "lib/base/file.h"
#include "lib/base/memory.h"

/* Other projects' fake homes are among the hidden folders, or right in one. */
static void list_fake_homes(const struct boundary *boundary, struct strings *homes)
{
    strings_add(homes, boundary->fake_home);
    for (size_t i = 0; i < boundary->hidden.count; i++) {
        struct strings names = {0};

        strings_add(homes, boundary->hidden.items[i]);
        folder_list(boundary->hidden.items[i], &names);
        for (size_t j = 0; j < names.count; j++)
            strings_printf(homes, "%s/%s", boundary->hidden.items[i], names.items[j]);
        strings_free(&names);
    }
}

/* Each folder that has been a workspace has a home. */
static bool lies_in_a_workspace(const struct strings *fake_homes, const char *path)
{
    char *folder = folder_of(path);
    bool does = strcmp(folder, "/") != 0 && lies_in_a_workspace(fake_homes, folder);

    for (size_t i = 0; !does && i < fake_homes->count; i++) {
        char *home = homes_path(fake_homes->items[i], folder);

        does = access(home, F_OK) == 0;
        free(home);
    }
    free(folder);
    return does;
}

bool past_workspaces_exclude(const struct boundary *boundary, const char *path)
{
    struct strings fake_homes = {0};
    struct links links = {0};
    char *real = path_resolve(path, &links, NULL);
    bool is_safe = real && !boundary_is_private(boundary, real);

    list_fake_homes(boundary, &fake_homes);
    if (real)
        strings_adopt(&links.paths, real);
    for (size_t i = 0; is_safe && i < links.paths.count; i++)
        is_safe = !lies_in_a_workspace(&fake_homes, links.paths.items[i]);
    links_free(&links);
    strings_free(&fake_homes);
    return is_safe;
}
