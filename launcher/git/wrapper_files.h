/* The files by which the `git` on a box's PATH speaks to the watchdog. */
#pragma once

#include "lib/base/cursor.h"
#include "lib/base/string_list.h"

/* What the wrapper makes in a git folder: drafts of settings, and lines of "BASE BRANCH WORK_TREE". */
#define GIT_DRAFT_PREFIX "airlock-draft-"
#define GIT_UNSIGNED_NOTE "airlock-unsigned"

/* The oldest form of git-lfs's hook, which each of its releases knows for its own. */
#define GIT_LFS_HOOK "#!/bin/sh\ngit lfs pre-push \"$@\"\n"

/* Adds the commands that sign what such a note lists. */
void git_wrapper_signing_commands(struct cursor note, struct strings *commands);
