/* A folder to hand to a client: the logs, a report on them, a signed list of it all, and how to check them.
 */
#pragma once

#include "lib/report/report.h"

/* Copies the logs of a report that is not yet read into `folder`, which must be new or empty, and reads it
 * from the copies, so that the two agree even while a run goes on. */
MUST_CHECK bool bundle_write(const char *folder, struct report *report, struct signer *signer,
                             struct error *error);
