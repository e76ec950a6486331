#include "launcher/paths/scratch.h"

#include <errno.h>
#include <fcntl.h>
#include <sys/file.h>

#include "launcher/paths/choose.h"
#include "launcher/removal/removal.h"
#include "lib/base/file.h"
#include "lib/base/memory.h"
#include "lib/process/process.h"

static bool lock_folder(struct scratch *scratch, const char *action, struct error *error)
{
    if (!folder_make(scratch->folder, error))
        return false;
    scratch->lock = open(scratch->folder, O_RDONLY | O_DIRECTORY | O_CLOEXEC);
    if (scratch->lock >= 0 && flock(scratch->lock, LOCK_EX | LOCK_NB) == 0)
        return true;
    return errno == EWOULDBLOCK ? fail(error, "another %s is running; end that one first", action)
                                : fail_errno(error, "cannot lock %s", scratch->folder);
}

/* The folder itself holds the lock. */
static void empty(const char *folder)
{
    struct strings names = {0};

    folder_list(folder, &names);
    for (size_t i = 0; i < names.count; i++) {
        char *path = format_string("%s/%s", folder, names.items[i]);

        path_remove_tree(path);
        free(path);
    }
    strings_free(&names);
}

bool scratch_open(struct scratch *scratch, const struct run_paths *real, const char *name, const char *action,
                  bool starts_empty, struct error *error)
{
    struct run_paths *paths = &scratch->paths;

    *scratch = (struct scratch){format_string("%s/%s", real->places.state, name), .lock = -1};
    if (!lock_folder(scratch, action, error))
        return false;
    if (starts_empty)
        empty(scratch->folder);
    if (!run_paths_choose(paths, &(struct paths_choice){.throwaway = scratch->folder}, error))
        return false;
    places_free(&paths->places);
    paths->places = real->places;
    scratch->borrows_places = true;
    strings_add_all(&paths->boundary.hidden, &real->boundary.hidden);
    strings_add(&paths->boundary.hidden, real->boundary.workspace);
    strings_add(&paths->boundary.hidden, real->boundary.fake_home);
    return true;
}

void scratch_close(struct scratch *scratch)
{
    if (!scratch->folder)
        return;
    if (scratch->borrows_places)
        scratch->paths.places = (struct places){0};
    run_paths_free(&scratch->paths);
    descriptor_close(&scratch->lock);
    free(scratch->folder);
}
