/* All that handles the names and bytes in an ephemeral run's trees. copier_run() runs each job in a
 * confined helper, whose end frees what the job has gathered. */
#pragma once

#include <stdio.h>

#include "launcher/ephemeral/confined/kept_run.h"
#include "launcher/paths/boundary.h"

/* Not the one on PATH, where a box may have been granted a folder. */
#define DIFF_PROGRAM "/usr/bin/diff"

struct job {
    struct kept_run *run;
    const struct boundary *boundary; /* of the real workspace */
    const char *folder;
    const struct strings *uncloned;
    FILE *out; /* as in struct helper_job */
    int alive; /* a descriptor that the helper holds until it ends; 0 for none */
};

/* Its owner is a struct job. */
typedef bool ephemeral_job(void *owner, struct text *answer, struct error *error);

/* Saves the inventory of the real trees, and fills the new home `folder`. Answers with an entry of another
 * owner, group or disk, if there is one. */
ephemeral_job job_take_inventory;
/* Copies the `uncloned` trees, and saves the copy's inventory. */
ephemeral_job job_copy;
/* Answers with the list of changes; with nothing if there is none. */
ephemeral_job job_list;
/* Prints them line by line. */
ephemeral_job job_diff;
/* Applies them, and says so. Answers with those that are held back. */
ephemeral_job job_apply;
