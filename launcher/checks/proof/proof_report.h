/* The report on a finished proof, and the folder that --out fills. */
#pragma once

#include "launcher/checks/proof/proof.h"
#include "lib/report/report.h"

/* Makes the folder, and removes an earlier proof's reports, which could be taken for this one's. */
MUST_CHECK bool proof_report_begin(const char *folder, struct error *error);
/* Verifies the logs, and reaches the verdict. Writes the reports to the folder, with the logs,
 * their public key, the profile and the self-test's table; those of an earlier proof are replaced. Free the
 * report either way. */
MUST_CHECK bool proof_report_make(const struct proof *proof, const char *folder, struct report *report,
                                  struct error *error);
