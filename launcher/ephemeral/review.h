/* What becomes of an ephemeral run once it is over. Each call takes a locked run, and tells the user the
 * outcome. */
#pragma once

#include "launcher/ephemeral/kept.h"

/* Lists the changes, and with `asks` does as the user says. A run that changed nothing is removed. */
MUST_CHECK bool review_at_end(struct kept_run *run, bool asks, struct error *error);
/* The run is removed unless some changes are held back, which `*is_whole` says. */
MUST_CHECK bool review_apply(struct kept_run *run, bool *is_whole, struct error *error);
MUST_CHECK bool review_diff(struct kept_run *run, struct error *error);
MUST_CHECK bool review_drop(struct kept_run *run, struct error *error);
