/* What there is in a workspace that leads out of the box, or that programs outside it obey. The first scan
 * is taken before a run, and later ones are compared with it. */
#pragma once

#include "launcher/scan/findings.h"

/* Takes over `memory`, which may be empty. `observer`, which may be NULL, is shown each folder too. */
void scan_take(struct scan *scan, const struct scope *scope, struct walk_memory memory,
               const struct walk_visitor *observer);
void scan_take_again(struct scan *scan, const struct scan *before);
/* Finds only what git would obey if it ran in one of these folders, and is quick. */
void scan_take_checkouts(struct scan *scan, const struct scan *before, const struct strings *work_trees);

/* Adds what git obeys in this one folder: a git folder, or a work tree that may be one. */
void scan_look_into(struct scan *scan, const char *folder, bool is_work_tree);
