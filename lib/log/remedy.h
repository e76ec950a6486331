/* What cures a refusal. Whoever tells the user or the agent of one asks here, so that all give the same
 * advice. */
#pragma once

#include "lib/base/suggestion.h"
#include "lib/policy/reason.h"

/* What the log says of it. The strings may be hostile, empty or NULL. */
struct refused_attempt {
    const char *host;
    uint16_t port;
    enum reason reason;
    const char *rule, *detail;
    bool is_direct; /* it went round the proxy */
    const char *protocol;
};

enum remedy {
    REMEDY_NONE,
    REMEDY_RULE,    /* a command that allows the host; `review` offers the same */
    REMEDY_COMMAND, /* another command */
    REMEDY_ADVICE,  /* a sentence, without its full stop */
};

/* Adds what it returns. A name from the box gets in only as a valid host. */
enum remedy remedy_add(struct text *text, const struct refused_attempt *attempt,
                       const struct suggestion_scope *scope);
/* Adds why it was refused, in a few words: "not on the allowlist". */
void remedy_add_cause(struct text *text, const struct refused_attempt *attempt);
/* Whether its rule may need --private, which cannot be known before the name is allowed and looked up. */
bool remedy_may_need_private(const struct refused_attempt *attempt);
/* On macOS: the box was not going anywhere, but wanted a port for a server. */
bool remedy_is_for_listening(const struct refused_attempt *attempt);
