/* The trust boundary in the file system: what a run's boxes can write, and what they must never see. Whoever
 * follows a path or starts a program outside the box asks here first. */
#pragma once

#include "launcher/os/path.h"

/* Every path is absolute, has no link in it, and is the same in the box as outside. */
struct boundary {
    char *workspace;
    char *home;             /* the workspace's own, which is the box's $HOME; see homes.h */
    char *fake_home;        /* the user's files for every workspace; no box writes it */
    char *git_dir;          /* a repository outside the workspace that the user has named; or NULL */
    struct strings granted; /* further paths that permissions.yaml may let the box change */
    struct links links;     /* by which the user names the workspace and the fake home */

    char *user_home;
    char *root;            /* $DSH_AIRLOCK_ROOT, which no box writes; may be missing */
    char *state;           /* the state folder that all projects share, which no box sees */
    struct strings hidden; /* never shown: our config and state, and the work of other workspaces */

    /* In an ephemeral run. */
    struct strings originals; /* hidden trees, which the box sees as COPIES/TREE */
    char *copies;
};

void boundary_free(struct boundary *boundary);

/* From now on a path in one of the trees, which hold the workspace, resolves to its copy under `copies`. */
void boundary_move_trees(struct boundary *boundary, const struct strings *trees, const char *copies);
/* The real path that a resolved one stands for; it points into `path`. */
const char *boundary_original(const struct boundary *boundary, const char *path);
/* Whether a path with no link in it lies where a box can write, or once could: in the workspace, what that
 * stands in for, either home, or what is granted. */
bool boundary_is_writable(const struct boundary *boundary, const char *path);
/* Whether a path with no link in it is in no folder that this box writes, or that is hidden from it. */
bool boundary_is_trusted(const struct boundary *boundary, const char *path);
/* Whether a hidden folder hides this path. The state folder does not hide the run's own copies. */
bool boundary_hides_by(const struct boundary *boundary, const char *hidden, const char *path);
/* Whether showing a path with no link in it would show the user's whole home, or anything that is hidden. */
bool boundary_is_private(const struct boundary *boundary, const char *path);
/* Fails if the box could have made one of them. */
MUST_CHECK bool boundary_trusts_links(const struct boundary *boundary, const struct links *links,
                                      struct error *error);
/* As path_resolve(), but refuses to follow a link that the box could have made. */
char *boundary_resolve(const struct boundary *boundary, const char *path, struct error *error);
/* The same, and adds the links that it followed. */
char *boundary_trace(const struct boundary *boundary, const char *path, struct links *links,
                     struct error *error);
/* The first program of this name on PATH that the box cannot have written, allocated; or NULL. */
char *boundary_find_program(const struct boundary *boundary, const char *name);
