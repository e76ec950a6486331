/* The repository of a worktree or a submodule, which lies outside the workspace. */
#pragma once

#include "launcher/paths/boundary.h"

/* Allocated; or NULL where the workspace has none. */
char *git_shared_repository(const struct boundary *boundary);
