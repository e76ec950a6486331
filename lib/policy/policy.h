/* A set of rules, and the decisions that follow from it. Every function here is pure: no I/O, and a time that
 * does not grow with the number of rules. Results point into the policy. */
#pragma once

#include "lib/base/string_list.h"
#include "lib/policy/host.h"
#include "lib/policy/reason.h"

enum verdict { VERDICT_DENY, VERDICT_TRAP, VERDICT_ALLOW };

/* What `key`, `methods`, `paths` and `model_api` ask of each request to a host. */
struct binding {
    char *key;                     /* the stored key's name, or NULL */
    char *header;                  /* a credential header beside the usual ones, or NULL */
    bool key_is_optional;          /* requests pass while none is stored */
    struct strings methods, paths; /* empty for any */
    bool is_model_api;             /* requests are judged by proxy/inspect/model_review.h */
    bool takes_no_secrets;         /* of the workspace: it is a model, search or registry host */
    bool is_guessed;               /* those two hold only for a request that names a model */
};

/* Asks nothing. Most rules share it. */
extern const struct binding no_binding;

/* Where a rule comes from. Of two allow rules that otherwise tie, the later origin wins. */
enum rule_origin { ORIGIN_BUILT_IN, ORIGIN_PRESET, ORIGIN_FILE, ORIGIN_RUN };

struct rule {
    char *text;    /* canonical: ".deepseek.com", "localhost:11434" */
    uint16_t port; /* 0 where the rule names none */
    bool is_private;
    bool states_remote_tools, allows_remote_tools;
    enum verdict verdict;          /* the list that it stands in */
    struct endpoint *detour;       /* `to`, or NULL */
    const struct binding *binding; /* as written, never NULL; policy_binding() says what is in force */
    enum rule_origin origin;
    uint32_t line;
    const char *source; /* the file's path, or the preset's name */
};

struct decision {
    enum verdict verdict;
    enum reason reason;
    const struct rule *rule; /* NULL where none matched */
};

/* How the proxy reaches the network. */
struct upstream {
    bool has_proxy;
    struct endpoint proxy;
    char *proxy_credential; /* "USER:PASSWORD", decoded, or NULL */
    char *roots;            /* the PEM text of `ca`, or NULL */
    char *roots_path;
    struct endpoint *dns; /* addresses */
    size_t dns_count;
};

struct policy;

const char *verdict_name(enum verdict verdict);
/* Whether it is "*", with or without a port. */
bool rule_is_for_all(const struct rule *rule);

/* The decision on a name, made before any lookup. REASON_UNLISTED means that no rule matched. */
struct decision policy_decide(const struct policy *policy, const struct host *host, uint16_t port);
/* The same for a name as DNS has it. That allows labels which no host name has, and a trapped domain is
 * trapped below those too. */
struct decision policy_decide_name(const struct policy *policy, struct cursor name, uint16_t port);
/* The decision on an address that an allowed name resolved to: `allowed` itself, or a denial. */
struct decision policy_decide_address(const struct policy *policy, struct decision allowed,
                                      const struct endpoint *target, const struct address *address);

/* What binds a host, whichever rule allows it; NULL if nothing does. A bound rule without a port binds every
 * port, but an optional key leaves ssh's port alone. Each part comes from the best rule that gives it. The
 * methods and paths of "*" bind only the hosts that no other rule allows. */
const struct binding *policy_binding(const struct policy *policy, const struct host *host, uint16_t port);
/* `path` is as the client sent it, without the query. Dots and escapes are normalised for the comparison, and
 * a path that servers could read in two ways is refused. On refusal `*reason` is REASON_METHOD or
 * REASON_PATH. */
bool binding_allows(const struct binding *binding, struct cursor method, struct cursor path,
                    enum reason *reason);

/* Whether a model's host may be sent to other hosts. The best rule that says yes or no decides. */
bool policy_allows_remote_tools(const struct policy *policy, const struct endpoint *target);

/* Whether it has the preset search-results. */
bool policy_allows_search_results(const struct policy *policy);
/* Whether the rule "*" would cover it. */
bool endpoint_is_ordinary_site(const struct endpoint *endpoint);

/* Every rule, in the order read. NULL past the last. */
const struct rule *policy_rule(const struct policy *policy, size_t position);

const struct upstream *policy_upstream(const struct policy *policy);
/* False where there is no company proxy, for localhost and loopback, and for what NO_PROXY names. */
bool policy_uses_proxy(const struct policy *policy, const struct endpoint *target);

/* Hex SHA-256 of the rules in force; comments and order do not change it. */
const char *policy_hash(const struct policy *policy);
/* Adds, once each, the keys that bindings need; optional ones are left out. */
void policy_required_keys(const struct policy *policy, struct strings *names);
/* The ports of allow rules for localhost or a loopback address. Returns how many it stored. */
size_t policy_local_ports(const struct policy *policy, uint16_t *ports, size_t capacity);
