/* A run's paths in a temporary home, for cmocka's group set-up. The workspace holds a repository, a nested
 * one in lib, src/a.c, and a link to the home. */
#pragma once

#include <stdlib.h>
#include <unistd.h>

#include "launcher/paths/run_paths.h"
#include "launcher/removal/removal.h"
#include "lib/base/file.h"
#include "lib/base/memory.h"

static struct run_paths paths;

static inline int make_paths(void **state)
{
    char name[] = "/tmp/airlock-site-XXXXXX";

    if (!mkdtemp(name) || chdir(name) != 0)
        return -1;
    paths.places.home = realpath(name, NULL);
    paths.boundary.user_home = copy_string(paths.places.home);
    paths.places.config = format_string("%s/config", paths.places.home);
    paths.boundary.workspace = format_string("%s/work", paths.places.home);
    paths.boundary.fake_home = format_string("%s/fake", paths.places.home);
    paths.boundary.home = format_string("%s/homes/work", paths.boundary.fake_home);
    paths.boundary.root = format_string("%s/root", paths.places.home);
    return folder_make("work/.git", NULL) && folder_make("work/lib/.git", NULL)
            && file_replace("work/src/a.c", cursor_of(""), 0600, NULL) && symlink("..", "work/link") == 0
        ? 0
        : -1;
}

static inline int remove_paths(void **state)
{
    path_remove_tree(paths.places.home);
    run_paths_free(&paths);
    return 0;
}
