/* Chooses the folders of a run, from options, variables and defaults. */
#pragma once

#include "launcher/paths/run_paths.h"

struct paths_choice {
    const char *project;   /* NULL for none */
    const char *workspace; /* NULL for $DSH_WORKSPACE, or else the default */
    const char *git_dir;   /* NULL for none */
    bool works_here;       /* the default is the current folder, and not the one in Documents */
    const char *throwaway; /* an existing folder to hold config, state, fake home and workspace; or NULL */
};

/* Refuses a workspace or fake home that would lay open any of the rest, and makes the folders that are ours
 * to make. Free the paths whatever the result. They serve any number of runs, one at a time. */
MUST_CHECK bool run_paths_choose(struct run_paths *paths, const struct paths_choice *choice,
                                 struct error *error);

/* The airlock-proxy beside this program, allocated. */
char *proxy_program_path(struct error *error);
/* Where dsh is installed, allocated, for one who needs no paths; or NULL. */
char *install_root_path(void);
