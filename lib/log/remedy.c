#include "lib/log/remedy.h"

#include <string.h>

#include "lib/base/embedded.h"
#include "lib/base/memory.h"
#include "lib/policy/pattern.h"

static const struct {
    enum reason reason;
    const char *advice;
} sentences[] = {
    {REASON_OFFLINE, "approve the command's network when asked, as with --ask"},
    {REASON_CREDENTIAL, "have the program send the stored key's placeholder, which --env NAME passes in"},
    {REASON_PUBLIC_REGISTRY,
     "use your private registry, since this one would learn the names of private packages; a lock file or a "
     "project's settings may name it"},
    {REASON_REMOTE_TOOL,
     "allow the host that the request names, or add remote_tools: true to this host's rule"},
    {REASON_TLS,
     "have the program trust the roots in $SSL_CERT_FILE. On macOS Chromium cannot, so give it "
     "--ignore-certificate-errors; the proxy checks this host's real certificate"},
    {REASON_HTTP2,
     "have the client use REST over HTTP/1.1, or take key, methods and paths off this host's rule, and give "
     "the client a token of its own"},
};

static bool is_tcp(const struct refused_attempt *attempt)
{
    return cursor_equals(cursor_of(attempt->protocol), "tcp");
}

bool remedy_is_for_listening(const struct refused_attempt *attempt)
{
    return cursor_equals(cursor_of(attempt->protocol), "listen");
}

static bool read_target(const struct refused_attempt *attempt, struct endpoint *target)
{
    target->port = attempt->port;
    return attempt->port && host_parse(cursor_of(attempt->host), &target->host, NULL);
}

/* A `direct` record gives a reason only where a rule covers its host. */
static enum reason reason_of(const struct refused_attempt *attempt)
{
    struct endpoint target;

    if (!attempt->is_direct || attempt->reason)
        return attempt->reason;
    return is_tcp(attempt) && read_target(attempt, &target) ? REASON_UNLISTED : REASON_NONE;
}

/* Only a rule that names the port outranks one that does. Nobody is invited to open a cloud's metadata
 * service. */
static enum remedy add_allow(struct text *text, const struct refused_attempt *attempt,
                             const struct suggestion_scope *scope, const char *options)
{
    char rule[PATTERN_TEXT_SIZE];
    struct endpoint target;
    struct pattern old;

    if (!read_target(attempt, &target)
        || (target.host.is_address && address_scope(&target.host.address) == SCOPE_LINK_LOCAL))
        return REMEDY_NONE;

    bool names_port = pattern_parse(cursor_of(attempt->rule), &old, NULL) && old.port;
    suggestion_add(text, scope, "allow",
                   names_port ? endpoint_format(&target, rule) : pattern_suggest(&target, rule), options);
    return REMEDY_RULE;
}

static enum remedy add_command(struct text *text, const struct suggestion_scope *scope, const char *command,
                               const char *operand)
{
    if (!operand || !*operand)
        return REMEDY_NONE;
    suggestion_add(text, scope, command, operand, NULL);
    return REMEDY_COMMAND;
}

/* A rule of its own frees a host from the limits of "*". */
static enum remedy add_for_request(struct text *text, const struct refused_attempt *attempt,
                                   const struct suggestion_scope *scope)
{
    struct pattern rule;

    if (pattern_parse(cursor_of(attempt->rule), &rule, NULL) && rule.reach == REACH_ALL)
        return add_allow(text, attempt, scope, NULL) ? REMEDY_COMMAND : REMEDY_NONE;
    text_printf(text, "change the %s of its rule, or give it a rule with its own; to see them: ",
                attempt->reason == REASON_METHOD ? "methods" : "paths");
    suggestion_add(text, scope, "list", NULL, NULL);
    return REMEDY_ADVICE;
}

/* Seatbelt reports a port, and no host or protocol. */
static enum remedy add_for_direct(struct text *text, const struct refused_attempt *attempt,
                                  const struct suggestion_scope *scope)
{
    if (!attempt->is_direct || cursor_equals(cursor_of(attempt->protocol), "udp"))
        return REMEDY_NONE;
    if (remedy_is_for_listening(attempt)) {
        text_add(text, "to let commands listen on free ports, start with --local-servers, or save that: ");
        suggestion_add(text, &(struct suggestion_scope){scope->project}, "--set-local-servers", "on", NULL);
        return REMEDY_ADVICE;
    }
    if (!attempt->port)
        return REMEDY_NONE;
    text_add(text,
             "have the program use HTTPS_PROXY, or allow HOST:PORT, start with --forward HOST:PORT, and "
             "connect to localhost:PORT");
    if (cursor_equals(cursor_of(attempt->protocol), "dns"))
        text_add(text,
                 ". The box cannot look up this Mac's own name either: use localhost, or add that name to "
                 "/etc/hosts");
    return REMEDY_ADVICE;
}

enum remedy remedy_add(struct text *text, const struct refused_attempt *attempt,
                       const struct suggestion_scope *scope)
{
    enum reason reason = reason_of(attempt);

    for (size_t i = 0; i < COUNT_OF(sentences); i++) {
        if (sentences[i].reason == reason) {
            text_add(text, sentences[i].advice);
            return REMEDY_ADVICE;
        }
    }
    switch (reason) {
    case REASON_UNLISTED:
    case REASON_UNANSWERED:
        return add_allow(text, attempt, scope, NULL);
    case REASON_PRIVATE:
        return add_allow(text, attempt, scope, "--private");
    case REASON_DENIED:
        return add_command(text, scope, "remove", attempt->rule);
    case REASON_MISSING_KEY:
        return add_command(text, scope, scope->is_standalone ? "key set" : "--set-key", attempt->detail);
    case REASON_CLOUD_MODEL:
        return add_command(text, scope, "allow", "ollama.com");
    case REASON_METHOD:
    case REASON_PATH:
        return add_for_request(text, attempt, scope);
    case REASON_NONE:
    case REASON_ALLOWED:
        return add_for_direct(text, attempt, scope);
    default:
        return REMEDY_NONE;
    }
}

void remedy_add_cause(struct text *text, const struct refused_attempt *attempt)
{
    struct cursor rest = cursor_of(embedded_find("lib/log/assets/reasons.txt")), line, word;
    const char *name = reason_name(reason_of(attempt));

    while (name && cursor_take_item(&rest, '\n', &line)) {
        if (cursor_take_until(&line, ": ", &word) && cursor_equals(word, name)) {
            text_add_bytes(text, line);
            return;
        }
    }
    if (cursor_equals(cursor_of(attempt->protocol), "udp"))
        text_add(text, "UDP cannot leave the box");
    else if (remedy_is_for_listening(attempt))
        text_add(text, "tried to listen");
    else
        text_add(text, attempt->is_direct ? "tried to connect without the proxy" : name ? name : "");
}

bool remedy_may_need_private(const struct refused_attempt *attempt)
{
    struct endpoint target;

    return attempt->is_direct && reason_of(attempt) == REASON_UNLISTED && read_target(attempt, &target)
        && !target.host.is_address;
}
