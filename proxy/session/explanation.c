#include "proxy/session/explanation.h"

#include <string.h>

#include "lib/base/memory.h"
#include "lib/base/text.h"
#include "lib/policy/pattern.h"

#define TO_ALLOW " To allow it, the user can run this outside the box: airlock-proxy allow {rule}{options}"

/* The last row serves any reason that has none of its own. */
static const struct {
    const char *reason;
    unsigned status;
    const char *template;
} explanations[] = {
    {"deepseek", 403,
     "{host} leads to DeepSeek, so this request was trapped: it was answered here and logged, and nothing "
     "was sent. No rule can allow it. Use another model or service."},
    {"trapped", 403,
     "{host} is on the trap list, so this request was trapped: it was answered here and logged, and nothing "
     "was sent."},
    {"unlisted", 403, "{rule} is not on the allowlist." TO_ALLOW},
    {"unanswered", 403, "{rule} is not on the allowlist, and the user has not answered." TO_ALLOW},
    {"offline", 403,
     "{rule} is out of reach: under --strict a command has no network until the user approves it, and then "
     "only by the proxy in HTTPS_PROXY."},
    {"declined", 403, "{rule} is not on the allowlist, and the user said no."},
    {"denied", 403,
     "{rule} is refused by the deny rule {subject}. To lift it, the user can run this outside the box: "
     "airlock-proxy remove {subject}{options}"},
    {"private", 403, "{host} resolves to the private address {subject}." TO_ALLOW " --private"},
    {"link-local", 403,
     "{host} resolves to the link-local address {subject}, which needs a rule for that very address."},
    {"own_port", 403, "{rule} leads back to the proxy itself, which no rule can allow."},
    {"sni", 403, "the tunnel is to {host}, but its TLS hello names {subject}. The two must be the same."},
    {"not_tls", 403, "port 443 of {host} carries TLS only. Use https."},
    {"host", 403, "the connection is to {host}, but the request names {subject}. The two must be the same."},
    {"method", 403,
     "the rule for {host} does not allow the method {subject}. airlock-proxy list shows what it allows."},
    {"path", 403,
     "the rule for {host} does not allow the path {subject}. airlock-proxy list shows what it allows."},
    {"credential", 403,
     "the request to {host} carries a credential that is not ours, in {subject}. Use only the "
     "placeholder from the environment: the proxy puts the stored key in."},
    {"missing_key", 403,
     "{host} needs the key {subject}, which is not stored. The user can store it outside the box: "
     "dsh-airlock --set-key {subject}{project} or airlock-proxy key set {subject}{project}"},
    {"cleartext", 403, "the key {subject} is sent only over TLS, or to this machine. Use https for {host}."},
    {"add_on", 403, "the request to {host} holds {subject}, a field that dsh adds for DeepSeek."},
    {"two_models", 403, "the request to {host} has two model fields, so the log could not say which counts."},
    {"encoded", 403,
     "the request to {host} has a compressed body, which cannot be checked. Send it uncompressed."},
    {"remote_tool", 403,
     "the request could have {host} carry data to a host that is not allowed, by {subject}. The user can "
     "allow a "
     "URL's host, or write remote_tools: true in the rule for {rule}."},
    {"cloud_model", 403,
     "Ollama would send this request for {subject} to ollama.com, which is not allowed. Use a local model. "
     "To allow "
     "it, the user can run this outside the box: airlock-proxy allow ollama.com{options}"},
    {"secret", 403,
     "the request to {host} holds a secret from the workspace, so it was not sent: {subject}. Leave the "
     "secret out, or "
     "send it only in a header such as Authorization."},
    {"unreadable", 403, "the request to {host} cannot be checked, so it was not sent: {subject}."},
    {"log_failed", 503, "the log cannot be written, so nothing new is allowed. Free some disk space."},
    {"overloaded", 503,
     "too many connections are open to reach {host}. Close some, or raise the limit on open files."},
    {"", 403, "{rule} is refused: {subject}"},
};

static void add_field(struct text *message, struct cursor field, const struct server *server,
                      const struct endpoint *target, const char *subject)
{
    const struct server_settings *settings = &server->settings;
    char rule[PATTERN_TEXT_SIZE];

    if (cursor_equals(field, "host"))
        text_add(message, target->host.name);
    else if (cursor_equals(field, "rule"))
        text_add(message, pattern_suggest(target, rule));
    else if (cursor_equals(field, "subject"))
        text_printf(message, "%.256s", subject);
    else if (cursor_equals(field, "options") && !settings->rules.may_be_missing)
        text_printf(message, " --allowlist %s", settings->rules.path);
    else if (settings->places->project)
        text_printf(message, " --project %s", settings->places->project);
}

struct explanation explain(const struct server *server, const struct endpoint *target, const char *reason,
                           const char *subject)
{
    size_t row = 0;

    while (row < COUNT_OF(explanations) - 1 && strcmp(explanations[row].reason, reason) != 0)
        row++;

    struct explanation explanation = {explanations[row].status};
    struct cursor rest = cursor_of(explanations[row].template), plain, field;
    struct text message = {0};
    while (cursor_take_until(&rest, "{", &plain) && cursor_take_until(&rest, "}", &field)) {
        text_add_bytes(&message, plain);
        add_field(&message, field, server, target, subject ? subject : reason);
    }
    fail(&explanation.message, "%s%.*s", text_string(&message), CURSOR_FORMAT(rest));
    text_free(&message);
    return explanation;
}
