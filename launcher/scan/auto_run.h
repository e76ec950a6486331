/* The files that other programs act on unasked, as profiles/workspace.txt lists them. Names are folded and
 * compared in any case, as a Mac's disk does. */
#pragma once

#include "lib/base/string_list.h"

enum { AUTO_RUN_START_COUNT = 4093 };

struct auto_run {
    struct strings list;
    bool starts[AUTO_RUN_START_COUNT]; /* by a hash of a name's first letters */
};

void auto_run_load(struct auto_run *patterns);
void auto_run_free(struct auto_run *patterns);

/* These rule out most files at a glance: one can match only if its name may start a pattern, or its folder
 * may lie in one. */
bool auto_run_may_start(const struct auto_run *patterns, const char *name);
bool auto_run_may_lie_in(const struct auto_run *patterns, const char *folder);

bool auto_run_matches(const struct auto_run *patterns, const char *path, bool is_link);
