/* One line of a log, parsed. Its strings may be hostile; absent members are empty or zero. */
#pragma once

#include "lib/base/string_list.h"
#include "lib/base/text.h"
#include "lib/policy/policy.h"

enum { RECORD_TIME_SIZE = 32 };

enum record_event {
    EVENT_UNKNOWN, /* from a later version */
    EVENT_START,
    EVENT_STOP,
    EVENT_CONNECT,
    EVENT_REQUEST,
    EVENT_CLOSE,
    EVENT_DNS,
    EVENT_DIRECT,
    EVENT_RELOAD,
    EVENT_ASK,
    EVENT_OMITTED,
    EVENT_UNWATCHED,
    EVENT_FAILED,
    EVENT_LIMIT,
    EVENT_USAGE,
};

/* The cursors point into the line, or into `decoded`. docs/log.md says what each member means. */
struct record {
    struct cursor line;
    enum record_event event, omitted_event;
    enum verdict verdict;
    uint64_t seq, id, port, sent, received, ms, body_bytes, count, lost, version, run, part, continues,
        status;
    uint64_t input_tokens, cached_tokens, output_tokens, estimated_tokens;
    struct cursor time, event_name, verdict_name, prev, of;
    struct cursor host, source, reason, rule, via, asked, alias, address, detail, failure, protocol, answer;
    struct cursor action, subject, allowlist, ssh_agent;
    struct cursor method, path, model, key, body_sha256;
    struct cursor project, workspace, rules, program, platform, company_proxy, signer, next, signature;
    struct cursor headers, fields, models, secrets, sockets; /* as JSON; see record_list() */
    bool was_relayed, needs_manifest, amends, may_reach_deepseek, local_servers, unreported;
    struct strings decoded;
};

/* Fails unless the line is a JSON object with an `event`. `record` starts zeroed, and may be used again. */
bool record_parse(struct record *record, struct cursor line);
void record_free(struct record *record);

/* Whether the `answer` to a question about a permission is a yes. */
bool record_answer_grants(struct cursor answer);
/* Adds the strings of a list, such as `headers`. */
void record_list(struct cursor list, struct strings *items);
/* "2027-01-01T09:30:00Z", whatever follows the seconds, as seconds since 1970. */
bool record_seconds(struct cursor time, int64_t *seconds);
/* The reverse. Returns `text`. */
const char *record_time(int64_t seconds, char text[RECORD_TIME_SIZE]);
