/* Sums records up by host, in bounded memory. The summary, the console and
 * every report take their figures from here. docs/reports.md says what is counted. */
#pragma once

#include "lib/base/table.h"
#include "lib/log/record.h"
#include "lib/log/remedy.h"
#include "lib/log/source.h"
#include "lib/log/spending.h"

/* In the order in which they are shown. */
enum outcome {
    OUTCOME_TRAPPED,
    OUTCOME_REFUSED,
    OUTCOME_DIRECT,
    OUTCOME_ALLOWED,
    OUTCOME_LOOKED_UP,
    OUTCOMES
};

/* Rows with a host, for each outcome. DeepSeek's have as many again, so that nothing else takes their room.
 */
enum { TALLY_ROW_LIMIT = 20000 };

/* One outcome for one host and port, and one reason. The strings may be hostile, and are never NULL. */
struct tally_row {
    enum outcome outcome;
    const char *host;   /* empty where the client named none, or a flood was counted without names */
    uint16_t port;      /* 0 where there is none */
    const char *reason; /* empty for what was allowed */
    const char *rule, *detail, *protocol; /* of the first record */
    uint64_t attempts; /* connections, lookups, and requests refused on an allowed connection */
    uint64_t requests; /* those that the proxy could read */
    uint64_t failures; /* allowed connections whose host could not be reached, or answered with an error */
    uint64_t sent, received;     /* always on the row of the allowed host, which may have no attempt left */
    uint64_t cut, sent_first;    /* attempts that were stopped only after data had left, and its bytes */
    uint64_t by_source[SOURCES]; /* the attempts again */
    bool is_deepseek;            /* it is trapped as DeepSeek's, and not by a rule of the user's */
    bool
        is_rest; /* it has no host, and counts for all that came past the limit with its outcome and reason */
};

/* What every view shows first. Each attempt is in exactly one of the first four. */
struct tally_figures {
    uint64_t deepseek;
    uint64_t trapped; /* by the user's own rules, or under a name that a flood has hidden */
    uint64_t refused; /* with those that ignored the proxy */
    uint64_t allowed;
    uint64_t failed; /* of the allowed */
    uint64_t cut, sent_first;
    uint64_t sent, received; /* on connections that have closed */
};

/* What the tally keeps of a connection until it closes. */
struct tally_connection {
    uint64_t id, sent;
    char *host;                /* where its row has none */
    struct tally_row *row;     /* where it counts */
    struct tally_row *allowed; /* where its bytes count, or NULL */
    struct tally_row *cut;     /* the refusal that stopped a request of which a part had left, or NULL */
    bool has_passed;           /* a request was let through */
    bool has_failed;
};

/* The zero value is empty and ready. */
struct tally {
    /* Set by tally_finish(): by outcome, then DeepSeek's, then the busiest first. */
    struct tally_row **rows;
    size_t row_count;
    struct tally_total {
        uint64_t hosts, attempts, sent, received;
        uint64_t
            unnamed; /* attempts past the limit of rows; `hosts` is then only the least that there were */
    } totals[OUTCOMES];
    struct tally_figures figures;

    /* The caller's to set, or NULL: is told of each change in a row's attempts. A negative one takes back. */
    void (*on_count)(void *owner, const struct record *record, const struct tally_row *row, int64_t count);
    void *owner;

    struct {
        uint64_t granted, refused;
    } permissions;
    struct spending spending;

    /* Requests that asked a remote host for a model with DeepSeek's name, and the first few of those hosts.
     */
    uint64_t may_reach_deepseek;
    struct strings deepseek_hosts;
    struct strings secrets; /* the names of the first few that were kept from a host */

    char *project, *allowlist; /* of the last run, or NULL; see tally_scope() */

    uint64_t records;
    uint64_t omitted;            /* attempts that are counted, but have no records of their own */
    uint64_t lost;               /* records that could not be written */
    uint64_t unwatched;          /* runs in which Seatbelt's reports could not be read */
    uint64_t with_local_servers; /* runs */
    bool is_sealed;              /* the last record is a `stop`; its signature is not checked here */

    struct tally_row **arrivals;     /* all `by_key.count` rows, in the order of their first records */
    size_t named_rows[OUTCOMES + 1]; /* the last are DeepSeek's */
    struct table by_key, by_id;
    struct table looked_up; /* the rows of trapped names whose lookup, in this run, awaits its connection */
    struct tally_connection last_closed;
    bool is_early;           /* the run's release may not have known `may_reach_deepseek` */
    struct policy *built_in; /* loaded when it is first needed */
    struct text key, unwritten;
};

/* Adds a whole run from its first file, and finishes. Free the tally whatever the result. */
MUST_CHECK bool tally_read(struct tally *tally, const char *path, struct error *error);

void tally_add(struct tally *tally, const struct record *record);
/* Also counts what log_add_unwritten() gave, in place of what the last call counted. */
void tally_set_unwritten(struct tally *tally, struct cursor lines);
/* More may be added afterwards, and this called again. */
void tally_finish(struct tally *tally);
void tally_free(struct tally *tally);

/* "trapped", "refused", "direct", "allowed", "looked up" */
const char *outcome_name(enum outcome outcome);
/* Whether a rule would have let it through. That holds for the user's own no, too. */
bool tally_row_lacked_rule(const struct tally_row *row);
/* For remedy_add(). These two point into the tally. */
struct refused_attempt tally_row_attempt(const struct tally_row *row);
struct suggestion_scope tally_scope(const struct tally *tally);
