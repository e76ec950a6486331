/* Sums records up by host, in memory that grows with hosts and not with records. Of several verdicts on one
 * connection, the last counts. */
#pragma once

#include "lib/base/table.h"
#include "lib/log/record.h"
#include "lib/log/remedy.h"
#include "lib/log/source.h"

/* In the order in which they are shown. */
enum outcome {
    OUTCOME_TRAPPED,
    OUTCOME_REFUSED,
    OUTCOME_DIRECT,
    OUTCOME_ALLOWED,
    OUTCOME_LOOKED_UP,
    OUTCOMES
};

/* One outcome for one host and port, and one reason. The strings may be hostile, and are never NULL. */
struct tally_row {
    enum outcome outcome;
    const char *host;   /* empty where the client named none, or a flood was counted without names */
    uint16_t port;      /* 0 where there is none */
    const char *reason; /* empty for what was allowed */
    const char *rule, *detail, *protocol; /* of the first record */
    uint64_t attempts; /* connections, lookups, and requests refused on an allowed connection */
    uint64_t requests; /* those that the proxy could read */
    uint64_t failures; /* allowed connections on which the host could not be reached */
    uint64_t sent, received;
    uint64_t by_source[SOURCES]; /* the attempts again */
};

/* The zero value is empty and ready. */
struct tally {
    /* Set by tally_finish(): by outcome, then the busiest first. */
    struct tally_row **rows;
    size_t row_count;
    struct tally_total {
        uint64_t hosts, attempts, sent, received;
    } totals[OUTCOMES];

    struct {
        uint64_t granted, refused;
    } permissions;

    /* Requests that asked a remote host for a model with DeepSeek's name, and the first few of those hosts.
     */
    uint64_t may_reach_deepseek;
    struct strings deepseek_hosts;
    struct strings secrets; /* the names of the first few that were kept from a host */

    char *project, *allowlist; /* of the last run, or NULL; see tally_scope() */

    uint64_t records;
    uint64_t omitted;            /* attempts that a flood left counted, but without records of their own */
    uint64_t lost;               /* records that could not be written */
    uint64_t unwatched;          /* runs in which Seatbelt's reports could not be read */
    uint64_t with_local_servers; /* runs */
    bool is_sealed;              /* the last record is a `stop`; its signature is not checked here */

    struct table by_key, by_id;
    struct text key;
};

/* Adds a whole run from its first file, and finishes. Free the tally whatever the result. */
MUST_CHECK bool tally_read(struct tally *tally, const char *path, struct error *error);

/* Returns the row on which the record counts as a new attempt (or as `count` of them), or NULL. */
const struct tally_row *tally_add(struct tally *tally, const struct record *record);
/* More may be added afterwards, and this called again. */
void tally_finish(struct tally *tally);
void tally_free(struct tally *tally);

enum outcome outcome_of(enum event event, enum verdict verdict);
/* "trapped", "refused", "direct", "allowed", "looked up" */
const char *outcome_name(enum outcome outcome);
/* For remedy_add(). These two point into the tally. */
struct refused_attempt tally_row_attempt(const struct tally_row *row);
struct suggestion_scope tally_scope(const struct tally *tally);
