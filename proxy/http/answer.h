/* The answers that the proxy gives in its own name. Each says that the connection will close. */
#pragma once

#include "lib/base/text.h"

struct answer {
    unsigned status;
    const char *content_type;
    const char *headers; /* further lines, each ending in CRLF; or NULL */
    struct cursor body;
    bool omits_body; /* it answers HEAD */
};

void answer_add(struct text *output, const struct answer *answer);

/* {"error":{"message":"…"}}, the shape that model clients show to their user. The message may be piped to a
 * shell by mistake, so whatever a shell would act on within its double quotes is replaced. */
void answer_add_refusal(struct text *output, unsigned status, const char *message, bool omits_body);
