/* Writes the hash-chained log. A record is in the file when its call returns true; on false the caller must
 * not allow what it was about to. Strings may be hostile, and NULL or zero members are left out. */
#pragma once

#include "lib/base/places.h"
#include "lib/base/string_list.h"
#include "lib/log/remedy.h"
#include "lib/log/source.h"
#include "lib/policy/policy.h"
#include "lib/wire/token_usage.h"

struct log;

/* What the `start` record says. */
struct log_run {
    const char *path; /* NULL for a new file among the project's logs */
    const char *workspace;
    const char *model;
    const char *allowlist;         /* one that the user has named */
    const struct strings *sockets; /* Unix sockets of the machine that the box may use */
    const char *ssh_agent;         /* the one of them that is that */
    const char *rules_hash;
    const char *company_proxy; /* HOST:PORT; the record then says which guards are off */
    bool local_servers;        /* commands could use this machine's loopback without the proxy */
    struct text *unwritten;    /* unless NULL, log_finish() adds to it as log_add_unwritten() does */
};

/* A `connect` or `request` record. */
struct log_verdict {
    uint64_t id;
    enum verdict verdict;
    const char *host; /* NULL where the client never named one; no `close` follows then */
    uint16_t port;
    enum reason reason;
    const char *rule;
    const char *via;     /* where the name came from, if not the request: "sni", "host", "alias" */
    const char *asked;   /* the host that the client asked for, if `host` is another */
    const char *alias;   /* the trapped name that `host` is an alias of */
    const char *address; /* the address that was refused */
    const char *detail;  /* a sentence: what was malformed, why TLS failed */
    enum source source;
    const char *answer; /* for the log itself: stands for the reason where `ask` records are omitted */
    bool repeats;       /* the connection has this verdict already, and the record only adds a detail */
    uint64_t continues; /* the id that the connection had until this refusal, if it had exchanged bytes */
    bool was_relayed;   /* those were the client's own, and passed unread */
};

/* For a lookup or a direct attempt: sets the verdict, reason and rule if the host is a trapped one. */
void log_verdict_note_trap(struct log_verdict *about, const struct policy *policy);

/* What a `request` record adds. */
struct log_request {
    const char *method;
    const char *path;              /* without the query */
    const struct strings *headers; /* names, in lower case */
    const struct strings *fields;  /* the top-level names of a JSON body */
    const char *model;
    const struct strings *other_models; /* fallbacks, and the like */
    bool may_reach_deepseek;
    const struct strings *secrets; /* the names of the workspace's secrets that were kept from the host */
    const char *key;               /* the name of the key that was put in */
    uint64_t body_bytes;
    const char *body_sha256; /* only where the whole body was read */
    bool amends;             /* this request has had a record already */
};

/* Numbers the run, and writes `start`. */
struct log *log_open(const struct places *places, const struct log_run *run, struct error *error);
/* The run's first file. */
const char *log_path(const struct log *log);

MUST_CHECK bool log_connect(struct log *log, const struct log_verdict *verdict);
MUST_CHECK bool log_request(struct log *log, const struct log_verdict *verdict,
                            const struct log_request *request);
MUST_CHECK bool log_lookup(struct log *log, const struct log_verdict *about);
/* An allowed host has answered with an error of its own, or else `failure` says what it did. */
void log_failed(struct log *log, uint64_t id, unsigned status, const char *failure);
MUST_CHECK bool log_direct(struct log *log, enum source source, const char *host, uint16_t port,
                           const char *protocol);
/* The same, where a rule covers the host: `about` has that rule and its reason. */
MUST_CHECK bool log_direct_under_rule(struct log *log, const struct log_verdict *about, const char *protocol);
/* Counts attempts that the proxy could not read in time, by the event that each would have been. */
void log_unread(struct log *log, enum source source, const char *event, uint64_t count);
/* Says that `direct` records may be missing, how many nobody knows, and why. */
void log_unwatched(struct log *log, const char *failure);
/* A run has hit the limit of this name. `detail` is for people. */
void log_limit(struct log *log, const char *name, struct cursor detail);
/* One call to a model. */
void log_usage(struct log *log, const struct log_verdict *about, const char *model,
               const struct token_usage *usage);
/* `failure` is why the old rules stay, or NULL. */
MUST_CHECK bool log_reload(struct log *log, const char *rules_hash, const char *failure);
MUST_CHECK bool log_ask(struct log *log, const char *host, uint16_t port, const char *answer);
/* The `ask` record of a permission. It never gets the command, which may hold a secret. */
MUST_CHECK bool log_permission(struct log *log, const char *action, const char *subject, const char *answer);

/* These two come with every tunnel, so they are held, to share a write with whatever follows. The first is a
 * `connect` record that allows a host, and returns a ticket. */
uint64_t log_hold_allowed(struct log *log, const struct log_verdict *verdict);
/* `failure` says why an allowed host could not be reached, or is NULL. */
void log_close(struct log *log, uint64_t id, uint64_t sent, uint64_t received, uint64_t ms,
               const char *failure);
/* Writes what is held. True only if the ticket's record is in the file. */
MUST_CHECK bool log_settle(struct log *log, uint64_t ticket);

/* Has each line, without its newline, passed to `observe` once it is written. */
void log_observe(struct log *log, void (*observe)(void *owner, struct cursor line), void *owner);

/* Adds the `omitted` records that are still to be written, a line each: those of a flood, and the refusals
 * that a full disk has kept out of the log. They are for tally_set_unwritten(). */
void log_add_unwritten(struct log *log, struct text *lines);

/* Has each refusal passed to `watch` before it is written, even in a flood. */
void log_watch_refusals(struct log *log,
                        void (*watch)(void *owner, enum source source, const struct refused_attempt *attempt),
                        void *owner);

/* Seals the file and starts the next, as happens by itself at 64 MB. */
MUST_CHECK bool log_rotate(struct log *log, struct error *error);
/* Writes the signed `stop`, and frees the log whatever the result. */
MUST_CHECK bool log_finish(struct log *log, struct error *error);
