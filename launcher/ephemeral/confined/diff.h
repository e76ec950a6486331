/* Every change of a run, line by line, from the system's diff. It is for reading, not for patch. */
#pragma once

#include <stdio.h>

#include "launcher/ephemeral/confined/changes.h"

MUST_CHECK bool diff_print(const struct changes *changes, FILE *out, struct error *error);
