/* The self-test as a part of the proof. Stand-ins for a user's files are made first, so that its probes
 * apply. */
#pragma once

#include "launcher/checks/proof/proof.h"
#include "launcher/checks/selftest/selftest.h"

/* Adds a check for each group of probes and one for them all, and the logs. It comes after the turns, since
 * it leaves files in their workspace. `run` may be NULL. */
MUST_CHECK bool selftest_step_take(struct proof *proof, selftest_runner *run, struct error *error);
