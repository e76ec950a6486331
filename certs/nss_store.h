/* Writes cert9.db, the SQLite file in which NSS, and so Chromium on Linux, finds the roots that a user has
 * added. */
#pragma once

#include "lib/base/text.h"

enum { NSS_ROOT_LIMIT = 200 };

/* Takes the first roots of a PEM text, which must hold one. Passes over a certificate that does not fit a
 * page. */
void nss_store_make(struct text *file, struct cursor pem);
