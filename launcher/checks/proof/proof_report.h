/* The report on a finished proof, and the folder that --out fills. */
#pragma once

#include "launcher/checks/proof/proof.h"
#include "lib/report/report.h"

/* Verifies the logs, and reaches the verdict. With a `folder`, also writes the reports there, with the logs,
 * their public key, the profile and the self-test's table; those of an earlier proof are replaced. Free the
 * report either way. */
MUST_CHECK bool proof_report_make(const struct proof *proof, const char *folder, struct report *report,
                                  struct error *error);
