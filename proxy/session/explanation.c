#include "proxy/session/explanation.h"

#include "lib/base/memory.h"
#include "lib/base/template.h"
#include "lib/policy/pattern.h"

#define TO_ALLOW " To allow it, the user can run this outside the box: {{remedy}}"

/* The last row serves any reason that has none of its own. */
static const struct {
    enum reason reason;
    unsigned status;
    const char *template;
} explanations[] = {
    {REASON_DEEPSEEK, 403,
     "{{host}} leads to DeepSeek, so this request was trapped: it was answered here and logged, and nothing "
     "was sent. No rule can allow it. Use another model or service."},
    {REASON_TRAPPED, 403,
     "{{host}} is on the trap list, so this request was trapped: it was answered here and logged, and "
     "nothing was sent."},
    {REASON_UNLISTED, 403, "{{rule}} is not on the allowlist." TO_ALLOW},
    {REASON_UNANSWERED, 403, "{{rule}} is not on the allowlist, and the user has not answered." TO_ALLOW},
    {REASON_OFFLINE, 403,
     "{{rule}} cannot be reached: under --strict, a command has no network until the user approves it."},
    {REASON_PUBLIC_REGISTRY, 403,
     "{{host}} is a public registry, and the user has a private one in its place. Asking it could give away "
     "the names of private packages. Use the private registry; if a lock file or the project's settings name "
     "this one, change them."},
    {REASON_DECLINED, 403, "{{rule}} is not on the allowlist, and the user said no."},
    {REASON_DENIED, 403,
     "{{rule}} is refused by the deny rule {{subject}}. To lift it, the user can run this outside the box: "
     "{{remedy}}"},
    {REASON_PRIVATE, 403, "{{host}} resolves to the private address {{subject}}." TO_ALLOW},
    {REASON_LINK_LOCAL, 403,
     "{{host}} resolves to the link-local address {{subject}}, which needs a rule for that very address."},
    {REASON_OWN_PORT, 403, "{{rule}} leads back to the proxy itself, which no rule can allow."},
    {REASON_SNI, 403,
     "the tunnel is to {{host}}, but its TLS hello names {{subject}}. The two must be the same."},
    {REASON_NOT_TLS, 403, "port 443 of {{host}} carries TLS only. Use https."},
    {REASON_HTTP2, 403,
     "the proxy checks each request to {{host}}, which it cannot do in HTTP/2, as gRPC uses. The way out: "
     "{{remedy}}."},
    {REASON_HOST, 403,
     "the connection is to {{host}}, but the request names {{subject}}. The two must be the same."},
    {REASON_METHOD, 403,
     "the rule for {{host}} does not allow the method {{subject}}. For the user, outside the box: "
     "{{remedy}}"},
    {REASON_PATH, 403,
     "the rule for {{host}} does not allow the path {{subject}}. For the user, outside the box: {{remedy}}"},
    {REASON_CREDENTIAL, 403,
     "the request to {{host}} has a credential of its own in {{subject}}. Send only the placeholder from the "
     "environment, which the proxy replaces with the stored key."},
    {REASON_MISSING_KEY, 403,
     "{{host}} needs the key {{subject}}, which is not stored. The user can store it outside the box: "
     "{{remedy}}"},
    {REASON_CLEARTEXT, 403,
     "the key {{subject}} is sent only over TLS, or to this machine. Use https for {{host}}."},
    {REASON_ADD_ON, 403, "the request to {{host}} holds {{subject}}, a field that dsh adds for DeepSeek."},
    {REASON_TWO_MODELS, 403,
     "the request to {{host}} has two model fields, so the log could not say which counts."},
    {REASON_ENCODED, 403,
     "the request to {{host}} has a compressed body, which cannot be checked. Send it uncompressed."},
    {REASON_REMOTE_TOOL, 403,
     "the request holds {{subject}}, which could make {{host}} send data to a host that is not allowed. The "
     "user can allow the host in that URL, or add remote_tools: true to the rule for {{rule}}."},
    {REASON_CLOUD_MODEL, 403,
     "Ollama would send this request for {{subject}} to ollama.com, which is not allowed. Use a local model. "
     "To allow it, the user can run this outside the box: {{remedy}}"},
    {REASON_SECRET, 403,
     "the request to {{host}} holds a secret from the workspace, so it was not sent: {{subject}}. Leave the "
     "secret out, or send it only in a header such as Authorization."},
    {REASON_TOKENS, 403,
     "this run has reached its limit on tokens, so the request to {{host}} was not sent. The user can start "
     "a new "
     "run, with a higher --limit tokens=NUMBER if need be."},
    {REASON_UNREADABLE, 403, "the request to {{host}} cannot be checked, so it was not sent: {{subject}}."},
    {REASON_LOG_FAILED, 503, "the log cannot be written, so nothing new is allowed. Free some disk space."},
    {REASON_OVERLOADED, 503,
     "too many connections are open to reach {{host}}. Close some, or raise the limit on open files."},
    {REASON_NONE, 403, "{{rule}} is refused: {{subject}}"},
};

struct refused {
    const struct server *server;
    const struct endpoint *target;
    enum reason reason;
    const char *subject;
};

/* The subject of a denial is its rule, which may be one for the host's address. */
static void add_remedy(struct text *message, const struct refused *refused)
{
    const struct endpoint *target = refused->target;
    const struct rule *rule = policy_decide(refused->server->policy, &target->host, target->port).rule;
    struct suggestion_scope scope = server_scope(refused->server);
    struct refused_attempt attempt = {target->host.name, target->port, refused->reason,
                                      rule ? rule->text : NULL, refused->subject};

    if (refused->reason == REASON_DENIED)
        attempt.rule = refused->subject;
    if (!remedy_add(message, &attempt, &scope))
        suggestion_add(message, &scope, "review", NULL, NULL);
}

static void add_field(struct text *message, struct cursor field, const void *owner)
{
    const struct refused *refused = owner;
    char rule[PATTERN_TEXT_SIZE];

    if (cursor_equals(field, "host"))
        text_add(message, refused->target->host.name);
    else if (cursor_equals(field, "rule"))
        text_add(message, pattern_suggest(refused->target, rule));
    else if (cursor_equals(field, "subject"))
        text_printf(message, "%.256s", refused->subject);
    else
        add_remedy(message, refused);
}

struct explanation explain(const struct server *server, const struct endpoint *target, enum reason reason,
                           const char *subject)
{
    size_t row = 0;

    while (row < COUNT_OF(explanations) - 1 && explanations[row].reason != reason)
        row++;

    struct explanation explanation = {explanations[row].status};
    struct text message = {0};
    template_expand(&message, explanations[row].template, add_field,
                    &(struct refused){server, target, reason, subject ? subject : reason_name(reason)});
    if (reason == REASON_UNLISTED && search_results_are_on(&server->search_results, target)
        && !server->search_results.are_granted && !policy_allows_search_results(server->policy)) {
        struct suggestion_scope scope = server_scope(server);

        text_add(&message, ". Or, to let web_fetch read search results: ");
        suggestion_add(&message, &scope, "allow", "search-results", NULL);
    }
    fail(&explanation.message, "%s", text_string(&message));
    text_free(&message);
    return explanation;
}
