/* The folders in which a run is checked for what it has left for git and other programs to run. */
#pragma once

#include "launcher/git/obeyed.h"

struct scope {
    char *workspace;
    char *shared_repository;      /* where the workspace's repository lies outside it; or NULL */
    struct strings trees;         /* those two, and the folders that permissions.yaml opens */
    char *home;                   /* the user's real one */
    struct git_obeyed user;       /* their own settings */
    struct strings outside_files; /* the files of git's, beyond the trees, that the watchdog may read */
    struct strings outside_info;  /* the `info` of any repository above the workspace, for placeholder.h */
};

/* Whether a path lies in one of the trees. */
bool scope_holds(const struct scope *scope, const char *path);
/* The first tree that holds a path; or NULL. */
const char *scope_tree_of(const struct scope *scope, const char *path);
/* Whether only a rule lets the box write there. */
bool scope_is_granted(const struct scope *scope, const char *path);
void scope_free(struct scope *scope);
