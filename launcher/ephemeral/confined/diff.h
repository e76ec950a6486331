/* Every change of a run, line by line, from the system's diff. It is for reading, not for patch. */
#pragma once

#include "launcher/ephemeral/confined/changes.h"

/* On standard error, which helper_do() passes on. */
MUST_CHECK bool diff_print(const struct changes *changes, struct error *error);
