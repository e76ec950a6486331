/* A bundle's signed list of its project, runs and files. docs/reports.md has the format. check.sh and
 * check.mjs in assets/ make the same checks as manifest_check(), in the same words. */
#pragma once

#include "lib/log/series.h"

/* Lists the files that the folder holds by now. `series` is its logs, verified. */
MUST_CHECK bool manifest_write(const char *folder, const struct series *series, struct signer *signer,
                               struct error *error);

/* What goes unchecked where there is no list. */
#define MANIFEST_LACK "A removed log or an edited report would not show."

/* The folder that must have a list for `path` to pass, or NULL. Allocated. That is `path` if it holds any
 * part of a bundle but logs, unless it is a proof's; or else the bundle whose logs/ it is. */
char *manifest_find_bundle(const char *path);

/* Adds the bundle's logs to an empty series, and checks all. `lines` gets the problems, beside those of
 * single logs, and last the verdict, which starts with "OK", "FAILED" or "UNSIGNED". They may be hostile.
 * Fails only if a file cannot be read. */
MUST_CHECK bool manifest_check(const char *folder, struct signer *signer, struct series *series,
                               struct strings *lines, bool *holds, struct error *error);
