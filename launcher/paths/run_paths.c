#include "launcher/paths/run_paths.h"

#include "lib/base/file.h"
#include "lib/base/memory.h"
#include "lib/base/profile.h"

bool run_paths_make_folders(const struct run_paths *paths, const char *home, const char *keyword,
                            struct error *error)
{
    struct strings names = {0};
    bool made = true;

    profile_paths("home.txt", keyword, home, &names);
    for (size_t i = 0; made && i < names.count; i++) {
        char *path = boundary_resolve(&paths->boundary, names.items[i], error);

        made = path && folder_make(path, error);
        free(path);
    }
    strings_free(&names);
    return made;
}

bool run_paths_set_home(struct run_paths *paths, const char *home, struct error *error)
{
    replace_string(&paths->boundary.home, copy_string(home));
    replace_string(&paths->dsh_home, format_string("%s/.dsh", paths->boundary.home));
    return run_paths_make_folders(paths, paths->boundary.home, "protect", error)
        && run_paths_make_folders(paths, paths->boundary.home, "sessions", error);
}

void run_paths_free(struct run_paths *paths)
{
    places_free(&paths->places);
    boundary_free(&paths->boundary);
    free(paths->dsh_settings);
    free(paths->dsh_home);
    free(paths->program);
    free(paths->proxy);
    free(paths->files);
}
