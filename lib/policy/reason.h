/* Why a connection or a request got its verdict. docs/log.md explains each. */
#pragma once

/* X(NAME, its word in the log). A word never changes, since stored logs hold it. */
/* clang-format off */
#define REASONS(X) \
    X(ADD_ON, "add_on") \
    X(ALLOWED, "allowed") \
    X(ASKED, "asked") \
    X(CLEARTEXT, "cleartext") \
    X(CLOUD_MODEL, "cloud_model") \
    X(CREDENTIAL, "credential") \
    X(DECLINED, "declined") \
    X(DEEPSEEK, "deepseek") \
    X(DENIED, "denied") \
    X(ENCODED, "encoded") \
    X(HOST, "host") \
    X(HTTP2, "http2") \
    X(INCOMPLETE, "incomplete") \
    X(LINK_LOCAL, "link-local") \
    X(LOG_FAILED, "log_failed") \
    X(MALFORMED, "malformed") \
    X(METHOD, "method") \
    X(MISSING_KEY, "missing_key") \
    X(NOT_HTTP, "not_http") \
    X(NOT_TLS, "not_tls") \
    X(NOW_INSPECTED, "now_inspected") \
    X(OFFLINE, "offline") \
    X(OVERLOADED, "overloaded") \
    X(OWN_PORT, "own_port") \
    X(PATH, "path") \
    X(PRIVATE, "private") \
    X(PROXY_CREDENTIAL, "proxy_credential") \
    X(PUBLIC_REGISTRY, "public_registry") \
    X(REMOTE_TOOL, "remote_tool") \
    X(SEARCH_RESULT, "search_result") \
    X(SECRET, "secret") \
    X(SNI, "sni") \
    X(TIMEOUT, "timeout") \
    X(TLS, "tls") \
    X(TOKENS, "tokens") \
    X(TOO_LARGE, "too_large") \
    X(TRAPPED, "trapped") \
    X(TWO_MODELS, "two_models") \
    X(UNANSWERED, "unanswered") \
    X(UNLISTED, "unlisted") \
    X(UNREAD, "unread") \
    X(UNREADABLE, "unreadable")
/* clang-format on */

#define REASON_ENUMERATOR(name, word) REASON_##name,
enum reason { REASON_NONE, REASONS(REASON_ENUMERATOR) };

/* NULL for REASON_NONE. */
const char *reason_name(enum reason reason);
/* REASON_NONE for a word that a later release has added. */
enum reason reason_named(const char *word);
