/* The part of required_rights.h that is about paths. These fail where a rule denies it. */
#pragma once

#include "launcher/reader/required_rights.h"

/* Its program, and the files that it is known to read or change. */
MUST_CHECK bool required_paths_of_step(struct required_rights *required, const struct step *step,
                                       struct error *error);
/* One right that the agent asks for by name, on a path that may start in `folder`. */
MUST_CHECK bool required_paths_of_request(struct required_rights *required, const char *folder,
                                          const char *word, unsigned right, struct error *error);
