/* Puts a copy of a file or a folder into the fake home. */
#pragma once

#include "launcher/home/confined/tree_copy.h"
#include "launcher/paths/boundary.h"

/* `copy.to` lies in the fake home. What is there is replaced, but only by a copy that is complete. */
MUST_CHECK bool bring_in(const struct boundary *boundary, struct tree_copy copy, struct error *error);
