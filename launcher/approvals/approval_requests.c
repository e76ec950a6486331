#include "launcher/approvals/approval_requests.h"

#include <string.h>

#include "launcher/approvals/grants.h"
#include "launcher/approvals/question.h"
#include "lib/base/clock.h"
#include "lib/base/memory.h"

/* How the request of approval_requests_await() ended. */
struct outcome {
    struct rights *rights;
    struct error *error;
    bool has_ended, may_run;
};

/* It is read, then perhaps asked about, and then ends. A line that is granted stays on, cleared. */
struct approval_request {
    LIST_ENTRY(approval_request) link;
    struct approval_requests *requests;
    uint64_t id;
    enum message_type type;
    struct caller *caller;   /* NULL once it is cleared */
    struct outcome *outcome; /* in place of a caller */
    struct strings words;    /* for a tool, its name and arguments */
    char *folder;
    bool is_typed, is_asked;
    struct reader reader;
    struct grants grants;
    uint64_t expires_ms; /* 0 until it is cleared */
};

static void on_answer(evutil_socket_t channel, short what, void *owner);

static void close_request(struct approval_request *request)
{
    LIST_REMOVE(request, link);
    reader_end(&request->reader);
    grants_free(&request->grants);
    strings_free(&request->words);
    free(request->folder);
    free(request);
}

static struct approval_request *open_request(struct approval_requests *requests, struct caller *caller,
                                             const struct broker_request *wanted)
{
    struct approval_request *request = allocate(sizeof *request);
    size_t cleared = 0;

    for (struct approval_request *earlier = LIST_FIRST(&requests->list), *next; earlier; earlier = next) {
        next = LIST_NEXT(earlier, link);
        if (earlier->expires_ms && (++cleared > CLEARED_LINE_LIMIT || clock_ms() >= earlier->expires_ms))
            close_request(earlier);
    }
    *request = (struct approval_request){.requests = requests,
                                         .id = ++requests->last_id,
                                         .type = wanted->type,
                                         .caller = caller,
                                         .folder = copy_string(wanted->path),
                                         .is_typed = wanted->is_typed};
    strings_add_all(&request->words, &wanted->words);
    LIST_INSERT_HEAD(&requests->list, request, link);
    return request;
}

static void refuse(struct approval_request *request, struct error *reason)
{
    if (request->words.count)
        fail_within(reason, "the %s did not run", request->type == MESSAGE_TOOL ? "tool" : "command");
    if (request->outcome) {
        request->outcome->has_ended = true;
        fail(request->outcome->error, "%s", reason->text);
    } else {
        caller_refuse(request->caller, reason->text);
    }
    close_request(request);
}

static void grant(struct approval_request *request)
{
    const struct permissions *permissions = &request->requests->approvals.permissions;
    struct rights rights = {0};

    if (request->outcome) {
        request->outcome->has_ended = request->outcome->may_run = true;
        grants_to_rights(&request->grants, permissions, request->outcome->rights);
    } else if (request->type != MESSAGE_COMMAND) {
        caller_reply(request->caller, NULL);
    } else if (request->grants.asked.count || request->grants.implied.count) {
        grants_to_rights(&request->grants, permissions, &rights);
        caller_admit(request->caller, &rights);
    } else {
        caller_admit(request->caller, NULL);
    }
    rights_free(&rights);
    request->caller = NULL;
    request->is_asked = false;
    request->expires_ms = clock_ms() + CLEARED_LINE_MS;
    if (request->type != MESSAGE_LINE || request->is_typed)
        close_request(request);
}

/* The cleared line with a command's words and folder that was granted all it asks for; or NULL. */
static struct approval_request *find_cleared(const struct approval_request *command)
{
    const struct permissions *asked = &command->grants.asked;
    struct approval_request *line;

    LIST_FOREACH (line, &command->requests->list, link) {
        bool fits = command->type == MESSAGE_COMMAND && clock_ms() < line->expires_ms
            && strcmp(line->folder, command->folder) == 0 && line->words.count == command->words.count;

        for (size_t i = 0; fits && i < line->words.count; i++)
            fits = strcmp(line->words.items[i], command->words.items[i]) == 0;
        for (size_t i = 0; fits && i < asked->count; i++)
            fits = permissions_hold(&line->grants.asked, &asked->rules[i]);
        if (fits)
            return line;
    }
    return NULL;
}

static void open_channel(struct approval_requests *requests)
{
    requests->channel = question_open_channel(requests->proxy_channel, NULL);
    if (requests->channel >= 0) {
        requests->readable =
            event_new(requests->loop, requests->channel, EV_READ | EV_PERSIST, on_answer, requests);
        event_add(requests->readable, NULL);
    }
}

/* The question is made from the very words, folder and grants that grant() acts on. */
static bool ask(struct approval_request *request, struct error *error)
{
    struct approval_requests *requests = request->requests;
    const struct boundary *boundary = requests->approvals.boundary;

    if (request->is_typed)
        return fail(error,
                    "it needs approval, which this running shell cannot be given; the user can start a "
                    "session in Standard mode");
    if (request->outcome)
        open_channel(requests);

    char *shown = request->type == MESSAGE_TOOL
        ? format_string("%s %s", request->words.items[0], request->words.items[1])
        : question_show_command(boundary, &request->words, request->folder);
    request->is_asked =
        question_ask(requests->channel, request->id, boundary, &request->grants.asked, shown, error);
    free(shown);
    return request->is_asked;
}

/* Unless it `may_run`, `error` says why not. */
static void decide(struct approval_request *request, bool may_run, struct error *error)
{
    struct approval_request *cleared = find_cleared(request);

    if (cleared)
        close_request(cleared);
    if (may_run && (cleared || !request->grants.asked.count))
        grant(request);
    else if (!may_run || !ask(request, error))
        refuse(request, error);
}

static void on_read(void *owner, const struct message *answer)
{
    struct approval_request *request = owner;
    struct error error = {"its reader is at fault; try again"};

    if (!request->words.count && answer->type == MESSAGE_REPLY) {
        caller_reply(request->caller, json_string(answer->body, "read"));
        close_request(request);
    } else {
        decide(request,
               grants_of_answer(&request->grants, &request->requests->approvals, answer, &error)
                   && request->words.count,
               &error);
    }
}

static void have_read(struct approval_request *request, enum message_type type, struct member first,
                      struct member second)
{
    struct error error = {"its reader has failed; try again"};

    request->reader = (struct reader){on_read, request};

    bool has_started =
        reader_start(&request->reader, &request->requests->readers, request->requests->loop, &error);
    if (!MESSAGE_SEND(has_started ? request->reader.helper.channel : -1, type, first, second))
        refuse(request, &error);
}

/* A line that has just been found to need nothing is not read twice. */
static void review(struct approval_request *request)
{
    const struct approvals *approvals = &request->requests->approvals;
    const struct approval_request *cleared = find_cleared(request);
    size_t count = request->words.count; /* 0 for a --check with no dsh */
    bool may_need = count && (approvals->reads_lines || strstr(request->words.items[count - 1], "ask:"));

    if (cleared ? cleared->grants.asked.count || cleared->grants.implied.count : may_need)
        have_read(request, MESSAGE_COMMAND, with_texts("command", &request->words),
                  with_text("folder", request->folder));
    else
        decide(request, true, NULL);
}

static void on_request(void *owner, struct caller *caller, const struct broker_request *wanted)
{
    struct approval_requests *requests = owner;
    struct approval_request *request = open_request(requests, caller, wanted);
    struct error error;

    if (wanted->type == MESSAGE_TOOL)
        decide(request,
               grants_of_tool(&request->grants, &requests->approvals, wanted->words.items[0], &error),
               &error);
    else if (wanted->words.count)
        review(request);
    else
        have_read(request, wanted->type, with_text("path", wanted->path),
                  with_flag("is_search", wanted->is_search));
}

static void on_gone(void *owner, struct caller *caller)
{
    struct approval_requests *requests = owner;
    struct approval_request *request = LIST_FIRST(&requests->list);

    while (request && request->caller != caller)
        request = LIST_NEXT(request, link);
    if (request && request->is_asked)
        MESSAGE_SEND(requests->channel, MESSAGE_WITHDRAW, with_count("id", request->id));
    if (request)
        close_request(request);
}

static void hang_up(struct approval_requests *requests)
{
    if (requests->readable)
        event_free(requests->readable);
    requests->readable = NULL;
    descriptor_close(&requests->channel);
}

static void take_answer(struct approval_request *request, const struct message *message)
{
    struct approval_requests *requests = request->requests;
    const char *refusal = question_read_answer(json_string(message->body, "answer"));
    struct error error;

    if (message->type == MESSAGE_REMEMBER) {
        bool is_saved = approvals_remember(&requests->approvals, &request->grants.asked, &error)
            || fail_within(&error, "the rule was not saved, so mend this or answer Once");

        readers_end(&requests->readers); /* it has the old rules */
        MESSAGE_SEND(requests->channel, MESSAGE_REMEMBERED, with_count("id", request->id),
                     with_text("failure", is_saved ? NULL : error.text));
    } else if (refusal) {
        fail(&error, "it needs approval (%.600s), and %s", request->grants.summary, refusal);
        refuse(request, &error);
    } else {
        grant(request);
    }
}

static void on_answer(evutil_socket_t channel, short what, void *owner)
{
    struct approval_requests *requests = owner;
    struct message message = message_receive(channel, PROXY_TO_AUTHORIZER);

    if (!message.type)
        hang_up(requests);
    for (struct approval_request *request = LIST_FIRST(&requests->list), *next; request; request = next) {
        next = LIST_NEXT(request, link);
        if (request->is_asked && (!message.type || request->id == json_count(message.body, "id")))
            take_answer(request, &message);
    }
    message_free(&message);
}

static void begin(struct approval_requests *requests, struct event_base *loop, int proxy_channel)
{
    const struct approvals *approvals = &requests->approvals;

    requests->loop = loop;
    requests->proxy_channel = proxy_channel;
    requests->task = (struct rules_task){approvals->boundary, &approvals->permissions, approvals->parser,
                                         &requests->missing};
    requests->readers =
        (struct readers){read_against_rules, &requests->task, approvals->parser, READER_TO_BROKER};
}

static void on_start(void *owner, struct event_base *loop, int proxy_channel)
{
    struct approval_requests *requests = owner;

    begin(requests, loop, proxy_channel);
    readers_prepare(&requests->readers);
    open_channel(requests);
}

static void on_stop(void *owner)
{
    struct approval_requests *requests = owner;

    hang_up(requests);
    readers_end(&requests->readers);
    for (struct approval_request *request = LIST_FIRST(&requests->list), *next; request; request = next) {
        next = LIST_NEXT(request, link);
        close_request(request);
    }
}

struct authorizer approval_requests_authorizer(struct approval_requests *requests)
{
    requests->channel = -1;
    return (struct authorizer){.standing = &requests->approvals.standing,
                               .on_start = on_start,
                               .on_request = on_request,
                               .on_gone = on_gone,
                               .on_stop = on_stop,
                               .owner = requests};
}

bool approval_requests_await(struct approval_requests *requests, const struct strings *words,
                             int proxy_channel, struct rights *rights, struct error *error)
{
    struct outcome outcome = {rights, error};

    fail(error, "cannot start an event loop");
    begin(requests, event_base_new(), proxy_channel);
    if (!requests->loop)
        return false;

    struct approval_request *request = open_request(
        requests, NULL,
        &(struct broker_request){MESSAGE_COMMAND, *words, requests->approvals.boundary->workspace});
    request->outcome = &outcome;
    review(request);
    while (!outcome.has_ended && event_base_loop(requests->loop, EVLOOP_ONCE) == 0)
        continue;
    on_stop(requests);
    event_base_free(requests->loop);
    return outcome.may_run;
}
