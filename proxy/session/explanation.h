/* What a refused client is told, for each reason that the log can give. */
#pragma once

#include "proxy/session/server_state.h"

struct explanation {
    unsigned status;
    struct error message;
};

/* `subject` is what the reason is about: a rule, an address, a key's name. It may be NULL. */
struct explanation explain(const struct server *server, const struct endpoint *target, enum reason reason,
                           const char *subject);
