#include "proxy/session/questions.h"

#include <string.h>

#include "lib/base/clock.h"
#include "lib/base/memory.h"
#include "lib/base/table.h"
#include "lib/log/member.h"
#include "lib/net/timer.h"
#include "proxy/session/waits.h"

struct questions {
    struct server *server;
    TAILQ_HEAD(, question) open;
    size_t open_count;
    uint64_t last_id;
    TAILQ_HEAD(, run_answer) answers;
    struct table answers_by_rule;
    void (*on_change)(void *owner);
    void *owner;
};

enum { PORT_SSH = 22 };

static const char *const reply_names[] = {
    [REPLY_DENY] = "deny",
    [REPLY_NONE] = "timeout",
    [REPLY_RULES] = "rules",
    [REPLY_ONCE] = "once",
    [REPLY_RUN] = "run",
    [REPLY_RESULTS] = "results",
    [REPLY_ALWAYS] = "always",
    [REPLY_READ_ONLY] = "read_only",
    [REPLY_REVOKED] = "revoked",
    [REPLY_UNASKED] = "unasked",
    [REPLY_FLOOD] = "flood",
    [REPLY_TOO_LONG] = "too_long",
    [REPLY_WITHDRAWN] = "withdrawn",
    [REPLY_LOG_FAILED] = "log_failed",
};

static void announce(const struct questions *questions)
{
    if (questions->on_change)
        questions->on_change(questions->owner);
}

static void free_question(struct question *question)
{
    TAILQ_REMOVE(&question->questions->open, question, link);
    question->questions->open_count--;
    if (question_is_approval(question))
        waits_end(question->questions->server->waits);
    event_free(question->timer);
    strings_free(&question->kept);
    free(question);
}

bool question_is_approval(const struct question *question)
{
    return question->request.on_answer;
}

bool question_offers(const struct question *question, struct cursor word, enum reply *reply)
{
    bool is_about_host = !question_is_approval(question);
    const bool is_offered[] = {
        [REPLY_DENY] = true,
        [REPLY_ONCE] = !is_about_host || !LIST_EMPTY(&question->waiters),
        [REPLY_RUN] = is_about_host,
        [REPLY_RESULTS] = question->offers_results,
        [REPLY_ALWAYS] = is_about_host || question->request.always,
        [REPLY_READ_ONLY] = is_about_host && question->target.port != PORT_SSH,
    };

    for (size_t i = 0; i < COUNT_OF(is_offered); i++) {
        if (is_offered[i] && cursor_equals(word, reply_names[i])) {
            *reply = (enum reply)i;
            return true;
        }
    }
    return false;
}

static void answer_approval_request(struct log *log, const struct approval_request *request, enum reply reply)
{
    if (!log_permission(log, request->action, request->subject, reply_names[reply]))
        reply = REPLY_LOG_FAILED;
    request->on_answer(request->owner, request->id, reply_names[reply]);
}

static void forget(struct questions *questions, struct run_answer *answer)
{
    table_remove(&questions->answers_by_rule, cursor_of(answer->rule));
    TAILQ_REMOVE(&questions->answers, answer, link);
    free(answer);
}

static void remember(const struct question *question, enum reply reply)
{
    struct questions *questions = question->questions;
    struct run_answer *answer = allocate(sizeof *answer);

    *answer = (struct run_answer){.reply = reply, .target = question->target, .rule = "search-results"};
    if (reply != REPLY_RESULTS)
        memcpy(answer->rule, question->rule, sizeof answer->rule);

    struct run_answer *earlier = table_get(&questions->answers_by_rule, cursor_of(answer->rule));
    if (earlier)
        forget(questions, earlier);
    table_put(&questions->answers_by_rule, cursor_of(answer->rule), answer);
    TAILQ_INSERT_TAIL(&questions->answers, answer, link);
}

static void answer_waiters(struct question *question, enum reply reply)
{
    struct questions *questions = question->questions;

    if (!log_ask(questions->server->log, question->target.host.name, question->target.port,
                 reply_names[reply]))
        reply = REPLY_NONE;
    if (reply == REPLY_RUN || reply == REPLY_RESULTS || reply == REPLY_DENY)
        remember(question, reply);
    questions->server->search_results.are_granted |= reply == REPLY_RESULTS;
    while (!LIST_EMPTY(&question->waiters)) {
        struct waiter *waiter = LIST_FIRST(&question->waiters);

        questions_stop_waiting(waiter);
        waiter->on_reply(waiter->owner, reply);
    }
}

void questions_release_results(struct questions *questions)
{
    for (struct question *question = questions_first(questions), *next; question; question = next) {
        next = TAILQ_NEXT(question, link);
        for (struct waiter *waiter = LIST_FIRST(&question->waiters), *after; waiter; waiter = after) {
            after = LIST_NEXT(waiter, link);
            if (waiter->may_want_result) {
                questions_stop_waiting(waiter);
                waiter->on_reply(waiter->owner, REPLY_RESULTS);
            }
        }
        if (question->offers_results && LIST_EMPTY(&question->waiters))
            free_question(question);
        else
            question->offers_results = false;
    }
    announce(questions);
}

void question_reply(struct question *question, enum reply reply)
{
    struct questions *questions = question->questions;

    if (question->on_remembered)
        question->on_remembered(
            questions->owner, question->id,
            reply == REPLY_ALWAYS
                ? NULL
                : "the question ended while its rule was being saved; look at permissions.yaml");
    if (question_is_approval(question))
        answer_approval_request(questions->server->log, &question->request, reply);
    else
        answer_waiters(question, reply);
    free_question(question);
    if (reply == REPLY_RESULTS && questions->server->search_results.are_granted)
        questions_release_results(questions);
    announce(questions);
}

static void on_deadline(evutil_socket_t fd, short what, void *question)
{
    question_reply(question, REPLY_NONE);
}

static struct question *open_question(struct questions *questions)
{
    struct server *server = questions->server;
    struct question *question = allocate(sizeof *question);
    uint64_t wait_ms = QUESTION_TIMEOUT_FACTOR * server->settings.timeout_ms;

    *question = (struct question){.questions = questions,
                                  .id = ++questions->last_id,
                                  .deadline_ms = clock_ms() + wait_ms,
                                  .timer = evtimer_new(server->loop, on_deadline, question)};
    timer_start(question->timer, wait_ms);
    TAILQ_INSERT_TAIL(&questions->open, question, link);
    questions->open_count++;
    return question;
}

static struct question *ask_about_host(struct questions *questions, const struct endpoint *target)
{
    struct question *question = open_question(questions);

    question->target = *target;
    question->when_covered = REPLY_RULES;
    pattern_suggest(target, question->rule);
    if (questions->server->settings.is_standalone) {
        struct suggestion_scope scope = server_scope(questions->server);
        struct text command = {0};

        suggestion_add(&command, &scope, "allow", question->rule, NULL);
        tell_user("%s is waiting; to let it through: %s", question->rule, text_string(&command));
        text_free(&command);
    }
    return question;
}

bool questions_wait(struct questions *questions, const struct endpoint *target, struct waiter *waiter)
{
    struct question *question = questions_first(questions);
    char rule[PATTERN_TEXT_SIZE];

    pattern_suggest(target, rule);
    while (question && strcmp(question->rule, rule) != 0)
        question = TAILQ_NEXT(question, link);
    if (!question && questions->open_count == QUESTION_LIMIT)
        return false;
    if (!question)
        question = ask_about_host(questions, target);
    LIST_INSERT_HEAD(&question->waiters, waiter, link);
    waiter->is_waiting = true;
    question->offers_results |= waiter->may_want_result;
    waiter->waits = questions->server->waits;
    waits_begin(waiter->waits);
    announce(questions);
    return true;
}

void questions_stop_waiting(struct waiter *waiter)
{
    if (!waiter->is_waiting)
        return;
    LIST_REMOVE(waiter, link);
    waits_end(waiter->waits);
    waiter->is_waiting = false;
}

struct decision questions_recall(const struct questions *questions, const struct endpoint *target,
                                 struct decision unlisted)
{
    char rule[PATTERN_TEXT_SIZE];
    const struct run_answer *answer =
        table_get(&questions->answers_by_rule, cursor_of(pattern_suggest(target, rule)));

    if (!answer)
        return unlisted;
    return answer->reply == REPLY_RUN ? (struct decision){VERDICT_ALLOW, REASON_ASKED}
                                      : (struct decision){VERDICT_DENY, REASON_DECLINED};
}

const struct run_answer *questions_first_answer(const struct questions *questions)
{
    return TAILQ_FIRST(&questions->answers);
}

/* It allows nothing, so it holds even where the log cannot be written. */
bool questions_revoke(struct questions *questions, const char *rule)
{
    struct run_answer *answer = table_get(&questions->answers_by_rule, cursor_of(rule));

    if (!answer)
        return false;
    BEST_EFFORT(log_ask(questions->server->log, answer->target.host.name, answer->target.port,
                        reply_names[REPLY_REVOKED]));
    if (answer->reply == REPLY_RESULTS)
        questions->server->search_results.are_granted = false;
    forget(questions, answer);
    announce(questions);
    return true;
}

/* Nothing is cut to fit: the user would approve what they cannot see. */
static bool is_too_long(const struct approval_request *request)
{
    return cursor_of(request->command).size > APPROVAL_REQUEST_COMMAND_LIMIT
        || cursor_of(request->action).size > MEMBER_STRING_LIMIT
        || cursor_of(request->subject).size > MEMBER_STRING_LIMIT
        || cursor_of(request->always).size > MEMBER_STRING_LIMIT;
}

static void ask_about_approval_request(struct questions *questions, const struct approval_request *request)
{
    struct question *question = open_question(questions);
    struct approval_request *copy = &question->request;
    const char **strings[] = {&copy->action, &copy->subject, &copy->command, &copy->always};

    *copy = *request;
    waits_begin(questions->server->waits);
    for (size_t i = 0; i < COUNT_OF(strings); i++) {
        if (*strings[i]) {
            strings_add(&question->kept, *strings[i]);
            *strings[i] = question->kept.items[question->kept.count - 1];
        }
    }
    announce(questions);
}

void questions_request_approval(struct questions *questions, const struct approval_request *request)
{
    struct server *server = questions->server;

    if (!server->settings.asks)
        answer_approval_request(server->log, request, REPLY_UNASKED);
    else if (is_too_long(request))
        answer_approval_request(server->log, request, REPLY_TOO_LONG);
    else if (questions->open_count == QUESTION_LIMIT)
        answer_approval_request(server->log, request, REPLY_FLOOD);
    else
        ask_about_approval_request(questions, request);
}

void questions_withdraw(struct questions *questions, uint64_t id)
{
    for (struct question *question = questions_first(questions), *next; question; question = next) {
        next = TAILQ_NEXT(question, link);
        if (question_is_approval(question) && (!id || question->request.id == id))
            question_reply(question, REPLY_WITHDRAWN);
    }
}

void question_remember(struct question *question,
                       void (*on_remembered)(void *owner, uint64_t id, const char *failure))
{
    if (!question->on_remembered)
        question->request.on_always(question->request.owner, question->request.id);
    question->on_remembered = on_remembered;
}

void questions_take_remembered(struct questions *questions, uint64_t id, const char *failure)
{
    struct question *question = questions_first(questions);

    while (question && !(question->on_remembered && question->request.id == id))
        question = TAILQ_NEXT(question, link);
    if (question && failure) {
        question->on_remembered(questions->owner, question->id, failure);
        question->on_remembered = NULL;
    } else if (question) {
        question_reply(question, REPLY_ALWAYS);
    }
}

struct question *questions_first(const struct questions *questions)
{
    return TAILQ_FIRST(&questions->open);
}

void questions_reconsider(struct questions *questions)
{
    for (struct question *question = questions_first(questions), *next; question; question = next) {
        next = TAILQ_NEXT(question, link);
        if (!question_is_approval(question)
            && policy_decide(questions->server->policy, &question->target.host, question->target.port).rule)
            question_reply(question, question->when_covered);
    }
}

void questions_observe(struct questions *questions, void (*on_change)(void *owner), void *owner)
{
    questions->on_change = on_change;
    questions->owner = owner;
}

struct questions *questions_create(struct server *server)
{
    struct questions *questions = allocate(sizeof *questions);

    questions->server = server;
    TAILQ_INIT(&questions->open);
    TAILQ_INIT(&questions->answers);
    return questions;
}

void questions_free(struct questions *questions)
{
    for (struct question *question = questions_first(questions), *next; question; question = next) {
        next = TAILQ_NEXT(question, link);
        free_question(question);
    }
    table_free(&questions->answers_by_rule, free);
    free(questions);
}
