/* What is left to a process of ours that reads hostile bytes outside a box. It can start no program but the
 * one named here, leaves no core dump, and opens no file but these and the system's settings.
 * profiles/confinement/ has the tables.
 */
#pragma once

#include "lib/base/error.h"
#include "lib/base/string_list.h"

/* The paths have no links in them. One that is missing gives nothing. */
struct confinement {
    const char *home;        /* the user's; NULL for $HOME */
    struct strings readable; /* files and folders */
    struct strings writable; /* folders */
    bool copies_files;       /* it may make links where it writes, and set owners and times */
    bool has_network;
    bool walks_folders; /* it may list any folder, make folders where it writes, and change modes */
    bool follows_paths; /* it may pass through any folder, as launcher/os/path.h does; on Linux all may */
    bool moves_files; /* to another folder. Landlock allows that from Linux 5.19 on, and is left out before */
    bool watches_processes; /* it may list processes, read what anyone may of them, and signal the user's */
    const char *program;    /* the one that it may start, which is then confined alike; or NULL */
};

/* For this process, and for good. In confinement_linux.c and confinement_macos.c. */
MUST_CHECK bool confinement_enforce(const struct confinement *confinement, struct error *error);

static inline void confinement_free(struct confinement *confinement)
{
    strings_free(&confinement->readable);
    strings_free(&confinement->writable);
}
