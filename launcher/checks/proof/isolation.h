/* The proof that one workspace's work does not reach the next. */
#pragma once

#include "launcher/checks/proof/proof.h"

/* Lets a test break a guard: sees the second workspace's paths before it is used. */
typedef void paths_fault_injector(struct proof *proof, struct run_paths *next);

/* Call it once a turn has left a session. Plants files from that workspace, and looks for both from the boxes
 * of a second one; and, as the control, from those of the first. Adds the checks and the logs to the proof.
 * `inject_fault` may be NULL. */
MUST_CHECK bool isolation_prove(struct proof *proof, paths_fault_injector *inject_fault, struct error *error);
