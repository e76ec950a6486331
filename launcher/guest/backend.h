/* The half of a back end that runs inside the box. launcher/sandbox/backend.h is the other. */
#pragma once

#include "launcher/plan/plan.h"

#define AS_GIT_OPTION "--as-git"

/* What a box learns of its plan. It lives as long as the init process. */
struct guest_rules {
    struct strings writable;
    struct strings sockets;     /* those of the machine that are in reach */
    const char *shared_sockets; /* a folder in which the Unix sockets of other boxes are in reach; or NULL */
    struct strings
        anchors; /* "DEVICE INODE PATH", for an entry that another box could have swapped meanwhile */
    struct rights rights;
    struct git_paths git;
};

/* A back end leaves NULL what it has no need for. */
struct guest_backend {
    /* Adds the restrictions that only a process in the box can. `*network` may become a descriptor. */
    bool (*confine)(const struct guest_rules *rules, int *network, struct error *error);
    /* Lets this process and its children write the git folders that are mediated. */
    void (*act_as_git)(void);
    /* A descriptor that turns readable once nothing in the box runs. */
    int (*open_exit_watch)(void);
};

extern const struct guest_backend guest_backend;
