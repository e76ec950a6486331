/* A settled plan as the steps that make a Linux box's file system. Pure; root_linux.c takes the steps. */
#pragma once

#include "launcher/plan/plan.h"

/* In the plan's `files`: the system's git, where the wrapper has taken its place. */
#define MOVED_GIT "system/git"

enum mount_action {
    MOUNT_WRITE,     /* shows `source`, a path of the host, with all that is mounted in it */
    MOUNT_READ,      /* the same, read-only */
    MOUNT_DEVICE,    /* the same for a device; under the other two, none can be opened */
    MOUNT_TERMINALS, /* a new set of pseudo-terminals */
    MOUNT_EMPTY,     /* a new folder in memory */
    MOUNT_BARRED,    /* the same, which nobody may open */
    MOUNT_FOLDER,
    MOUNT_LINK, /* that holds `source` */
    MOUNT_FILE, /* with `content` in it */
    MOUNT_PIN,  /* keeps a link of the host's as it is */
    MOUNT_SEAL, /* turns an empty folder read-only, now that all has been made in it */
};

struct mount_step {
    enum mount_action action;
    char *path, *source;
    struct cursor content; /* borrowed from the plan */
    uint64_t size;         /* of a folder in memory; whoever takes the step sets it */
};

struct mounts {
    struct mount_step *steps;
    size_t count;
};

void mounts_list(const struct box_plan *plan, struct mounts *mounts);
/* One step a line, for people to read. Allocated. */
char *mounts_format(const struct mounts *mounts);
void mounts_free(struct mounts *mounts);
