/* What waits for the user's word: unlisted hosts, with one question for each rule that would allow something,
 * and approval requests, with one each. */
#pragma once

#include "lib/policy/pattern.h"
#include "proxy/session/server_state.h"

enum {
    QUESTION_LIMIT = 32,
    QUESTION_TIMEOUT_FACTOR = 2,
    APPROVAL_REQUEST_COMMAND_LIMIT = 16 * 1024, /* bytes; the other strings must fit a record of the log */
};

enum reply {
    REPLY_DENY,  /* and do not ask about the host again in this run */
    REPLY_NONE,  /* the time ran out */
    REPLY_RULES, /* the rules have changed, and now decide */
    REPLY_ONCE,  /* the connections that are waiting */
    REPLY_RUN,
    REPLY_RESULTS,   /* the preset search-results, for this run */
    REPLY_ALWAYS,    /* its rule has been written */
    REPLY_READ_ONLY, /* the same, for GET and HEAD alone */
    REPLY_REVOKED,   /* no reply to a question: the user takes back what they said for this run */

    /* Only an approval request gets these, and none is the user's. */
    REPLY_UNASKED, /* asking is off */
    REPLY_FLOOD,
    REPLY_TOO_LONG,
    REPLY_WITHDRAWN,
    REPLY_LOG_FAILED,
};

/* A request for a permission that someone else enforces. The strings may be hostile. */
struct approval_request {
    uint64_t id; /* the requester's */
    const char *action, *subject;
    const char *command; /* shown whole and never logged, or NULL */
    const char *always;  /* the rule that this answer would write, or NULL where it is not offered */
    /* Called once, after the answer is logged. `answer` is the log's word. */
    void (*on_answer)(void *owner, uint64_t id, const char *answer);
    /* Before an "always": the requester is to write the rule, and call questions_take_remembered(). */
    void (*on_always)(void *owner, uint64_t id);
    void *owner;
};

struct question {
    TAILQ_ENTRY(question) link;
    struct questions *questions;
    uint64_t id;          /* never used again, so a late answer cannot land on another question */
    uint64_t deadline_ms; /* by clock_ms() */
    struct event *timer;

    struct approval_request request; /* zero in a question about a host */
    struct strings kept;             /* what the approval request points to */
    /* Set while the requester writes the rule. Called once: with why that failed, or with NULL. */
    void (*on_remembered)(void *owner, uint64_t id, const char *failure);

    struct endpoint target;
    char rule[PATTERN_TEXT_SIZE];
    bool offers_results;
    enum reply when_covered; /* by a rule: REPLY_RULES, or the reply whose rule is being written */
    LIST_HEAD(, waiter) waiters;
};

/* An answer about a host that holds until the run ends. */
struct run_answer {
    TAILQ_ENTRY(run_answer) link;
    enum reply reply;             /* REPLY_RUN, REPLY_RESULTS or REPLY_DENY */
    struct endpoint target;       /* of its question */
    char rule[PATTERN_TEXT_SIZE]; /* "search-results" for REPLY_RESULTS; a host's has a dot or a colon */
};

/* Embedded in whatever waits. `on_reply` must free nothing but itself. */
struct waiter {
    LIST_ENTRY(waiter) link;
    bool is_waiting;
    bool may_want_result; /* it is dsh's, and a search result lies on the host */
    struct waits *waits;
    void (*on_reply)(void *owner, enum reply reply);
    void *owner;
};

struct questions *questions_create(struct server *server);
/* Only once nothing waits. */
void questions_free(struct questions *questions);

/* Fails when too many questions are open. */
bool questions_wait(struct questions *questions, const struct endpoint *target, struct waiter *waiter);
/* The question stays open: the client may be back. */
void questions_stop_waiting(struct waiter *waiter);
/* Turns an "unlisted" decision into what the user has said for this run, if anything. */
struct decision questions_recall(const struct questions *questions, const struct endpoint *target,
                                 struct decision unlisted);
/* The oldest, or NULL; TAILQ_NEXT gives the others. */
const struct run_answer *questions_first_answer(const struct questions *questions);
/* Logs and forgets the answer with this rule, or fails if there is none. Open connections are the caller's to
 * reconsider. */
bool questions_revoke(struct questions *questions, const char *rule);

/* Copies the approval request. One that cannot be put to the user is answered before this returns. */
void questions_request_approval(struct questions *questions, const struct approval_request *request);
/* Takes back the open approval request with this id, if any; or all of them for 0. */
void questions_withdraw(struct questions *questions, uint64_t id);
/* Has the requester write the rule of an "always". `on_remembered` gets the observer's owner. */
void question_remember(struct question *question,
                       void (*on_remembered)(void *owner, uint64_t id, const char *failure));
/* The requester's word on that. Without a `failure` the question is answered "always"; with one it stays. */
void questions_take_remembered(struct questions *questions, uint64_t id, const char *failure);

bool question_is_approval(const struct question *question);
/* Finds the reply that a user can give to this question by its word in the log. */
bool question_offers(const struct question *question, struct cursor word, enum reply *reply);
/* The oldest open question, or NULL; TAILQ_NEXT gives the others. */
struct question *questions_first(const struct questions *questions);
/* Logs the reply, tells those who wait, and frees the question. */
void question_reply(struct question *question, enum reply reply);
/* Replies to the questions that the rules now settle. */
void questions_reconsider(struct questions *questions);
/* Once search results are allowed: lets each session decide again that may want one. A question stays for any
 * other client that waits with them. */
void questions_release_results(struct questions *questions);
/* `on_change` is called whenever a question or an answer for this run comes, goes or changes. */
void questions_observe(struct questions *questions, void (*on_change)(void *owner), void *owner);
