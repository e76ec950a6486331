/* All the folders and programs of a run, for those who put one together. choose.h finds them. */
#pragma once

#include "launcher/paths/boundary.h"
#include "lib/base/places.h"

struct run_paths {
    struct places places;
    struct boundary boundary;
    char *dsh_settings;    /* the fake home's .dsh */
    char *dsh_home;        /* that of the box's home, which the box can write only where a request says so */
    char *program;         /* this dsh-airlock */
    char *proxy;           /* the airlock-proxy beside it */
    char *files;           /* where the box finds a request's files; nothing can be put there from outside */
    bool has_scratch_home; /* the box's home is deleted at the end */
};

void run_paths_free(struct run_paths *paths);

/* Makes the folders that profiles/home.txt lists under `keyword`, in one of the two homes. */
MUST_CHECK bool run_paths_make_folders(const struct run_paths *paths, const char *home, const char *keyword,
                                       struct error *error);
/* Gives the box this home, and makes its folders. */
MUST_CHECK bool run_paths_set_home(struct run_paths *paths, const char *home, struct error *error);
