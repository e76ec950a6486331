/* The --listen option, which `serve` and `env` must read alike. */
#pragma once

#include "lib/base/options.h"
#include "lib/policy/host.h"

/* An address and a port, which may be 0. */
MUST_CHECK bool listen_address_read(const struct arguments *arguments, struct endpoint *address,
                                    struct error *error);
/* Whether other machines could connect, so that a credential is demanded. */
bool listen_address_is_shared(const struct endpoint *address);
