/* Absolute URLs, split but not decoded. */
#pragma once

#include "lib/policy/host.h"

/* The cursors point into the text that was parsed. */
struct url {
    bool is_https;
    struct cursor user_info; /* before the @, if any */
    struct cursor authority; /* host and port, as written */
    struct endpoint endpoint;
    struct cursor rest; /* from the first /, ? or #; may be empty */
};

/* http:// or https://, in any case. */
MUST_CHECK bool url_parse(struct cursor text, struct url *url, struct error *error);
/* What a user asks the rules about: HOST, which means port 443; HOST:PORT; or a URL. */
MUST_CHECK bool url_parse_target(struct cursor text, struct endpoint *target, struct error *error);
