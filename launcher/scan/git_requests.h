/* What git in a box cannot write itself, and the watchdog writes for it. */
#pragma once

#include <time.h>

#include "launcher/plan/plan.h"

/* Saves harmless settings, where the box's own first process cannot (see backend_mediates_git()). The wrapper
 * has git write them in a draft folder inside the git folder, which also shows that this box may write there:
 *
 *   DRAFT.request/NAME, NAME.before   config or config.worktree, as it is to be and as it was
 *   DRAFT.answered/refusal            why not; missing if all was saved */
void git_requests_serve(const struct git_paths *git);
/* Without its pre-push hook, git-lfs lets a push leave the objects behind. It installs that hook when it
 * first stores one; this does so for each repository that has got one since that time. */
void git_requests_install_lfs(const struct git_paths *git, time_t since);
