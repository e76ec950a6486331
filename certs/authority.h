/* The local certificate authority, and the leaf certificates that it signs. */
#pragma once

#include "lib/base/error.h"

struct authority;

/* A fresh one whose key never leaves memory. */
struct authority *authority_create(struct error *error);
/* The one stored at `path`, made on first use. */
struct authority *authority_open(const char *path, struct error *error);
/* The certificate, as PEM. */
const char *authority_certificate(const struct authority *authority);
/* Only after every TLS session that it serves. */
void authority_free(struct authority *authority);
