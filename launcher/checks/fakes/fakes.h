/* Fake model and search services on one loopback port, which record all that they receive.
 * The port speaks plain HTTP, and TLS under any name. replies.h says what is answered. */
#pragma once

#include "lib/base/json.h"
#include "lib/base/text.h"
#include "lib/process/helper.h"

struct fakes {
    uint16_t port;
    char *authority; /* the file of the root certificate that their TLS needs */
    char *records;   /* JSON Lines: {"host", "method", "target", "headers", "body", "tls"} for each request */
    struct helper helper; /* they end when its channel closes, so they never outlive their parent */
};

/* Writes both files in `folder`. Stop the fakes whatever the result. */
MUST_CHECK bool fakes_start(struct fakes *fakes, const char *folder, struct error *error);
/* A new list of the requests so far. Each is recorded before it is answered. */
cJSON *fakes_received(const struct fakes *fakes, struct error *error);
void fakes_stop(struct fakes *fakes);

/* Add to an allowlist's text: an item of `allow` that leads a host to the fakes, and the `upstream` section
 * that trusts them. */
void fakes_add_rule(const struct fakes *fakes, const char *host, struct text *allowlist);
void fakes_add_upstream(const struct fakes *fakes, struct text *allowlist);
/* Takes the user's company proxy from this process's environment, since it could not reach the fakes. */
void fakes_drop_company_proxy(void);
