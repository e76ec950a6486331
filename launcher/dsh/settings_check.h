/* Has dsh compose its settings in a box, judges them, and remembers a pass under a hash of the inputs. */
#pragma once

#include "launcher/dsh/boot.h"

/* On success the profile exists, and `boot->takes_bare_profile` is known. `request` is the run to come. */
MUST_CHECK bool settings_check_pass(struct boot *boot, const struct run_request *request,
                                    struct error *error);
