/* What a page can ask for once it has shown the token. Parameters are in the query, and there is no body.
 * A request that must wait is left unanswered, and comes here again when its client is woken. */
#include "proxy/console/service.h"

#include <string.h>

#include "lib/base/clock.h"
#include "lib/base/memory.h"
#include "lib/net/timer.h"
#include "lib/policy/listing.h"
#include "proxy/connection/recheck.h"
#include "proxy/console/allowlist_writer.h"
#include "proxy/console/parameters.h"
#include "proxy/server/reloader.h"
#include "proxy/session/questions.h"

enum {
    GATHER_MS = 60, /* so that a burst of changes makes one answer */
    BUSY_POLL_MS = 1000,
    IDLE_POLL_MS = 4000, /* a page takes twice this for a proxy that hangs */
    HOSTS_PER_MS = 20,   /* each answer goes through all hosts, so many make it gather longer */
    LONGEST_GATHER_MS = 3000,
    COMEBACK_MS = 150, /* for a page to ask again */
    FINISH_MS = 500,
    FINISH_STEP_MS = 2,
};

static void answer_json(struct client *client, struct text *json)
{
    client_answer(client, 200, "application/json", text_cursor(json));
    text_free(json);
}

static uint64_t number_in(const char *parameter)
{
    uint64_t number;

    return cursor_to_number(cursor_of(parameter), 10, UINT64_MAX, &number) ? number : 0;
}

static uint64_t gather_ms(const struct console *console)
{
    uint64_t ms = GATHER_MS + console->overview.tally.by_key.count / HOSTS_PER_MS;

    return ms < LONGEST_GATHER_MS ? ms : LONGEST_GATHER_MS;
}

static void answer_done(struct client *client)
{
    client_answer(client, 200, "application/json", cursor_of("{\"notes\":[]}"));
}

void api_announce(void *owner)
{
    struct console *console = owner;
    struct client *client;

    console->version++;
    LIST_FOREACH (client, &console->clients, link) {
        if (client->awaits_change)
            timer_start(client->timer, gather_ms(console));
        client->awaits_change = false;
    }
}

/* An answer that is still being sent is one of the server's connections. */
static bool has_page_to_tell(const struct console *console)
{
    const struct client *client = LIST_FIRST(&console->clients);

    while (client && !evtimer_pending(client->timer, NULL))
        client = LIST_NEXT(client, link);
    return client || !LIST_EMPTY(&console->server->connections) || clock_ms() < console->expected_until;
}

void api_finish(struct console *console)
{
    struct server *server = console->server;
    uint64_t deadline = clock_ms() + FINISH_MS;
    struct client *client;

    server_end_traffic(server, console);
    BEST_EFFORT(log_settle(server->log, 0));
    console->has_ended = true;
    LIST_FOREACH (client, &console->clients, link)
        forwarder_wake(client->forwarder);
    while (has_page_to_tell(console) && clock_ms() < deadline) {
        event_base_loopexit(server->loop, &(struct timeval){.tv_usec = FINISH_STEP_MS * 1000L});
        event_base_dispatch(server->loop);
    }
}

/* The pause is made here, because browsers slow the timers of a hidden tab, whose title must stay true. */
static void get_state(struct client *client, const struct parameters *parameters)
{
    struct console *console = client->console;
    struct text json = {0};

    if (client->is_overdue || !parameters->version || console->has_ended
        || stream_has_ended(client->stream)) {
        if (!state_add_json(console, number_in(parameters->from), &json) && parameters->from)
            console->expected_until = clock_ms() + COMEBACK_MS;
        answer_json(client, &json);
    } else if (!evtimer_pending(client->timer, NULL)) {
        uint64_t quiet_ms = state_is_moving(console->server) ? BUSY_POLL_MS : IDLE_POLL_MS;

        client->awaits_change = number_in(parameters->version) == console->version;
        timer_start(client->timer, client->awaits_change ? quiet_ms : gather_ms(console));
    }
}

static void get_rules(struct client *client, const struct parameters *parameters)
{
    struct text json = {0};

    listing_add_json(client->console->server->policy, &json);
    answer_json(client, &json);
}

static void finish_edit(void *owner, const char *reload_failure)
{
    struct console *console = owner;
    cJSON *result = console->edit_outcome;
    struct client *client;
    struct error error;

    console->edit_outcome = NULL;
    if (reload_failure) {
        fail(&error, "the edit is saved, but the old rules stay in force: %s", reload_failure);
        cJSON_AddStringToObject(result, "failure", error.text);
    }
    for (struct question *open = questions_first(console->server->questions); open;
         open = TAILQ_NEXT(open, link))
        open->when_covered = REPLY_RULES;
    if (console->editor)
        console->editor->outcome = result;
    else
        cJSON_Delete(result);
    console->editor = NULL;
    LIST_FOREACH (client, &console->clients, link)
        forwarder_wake(client->forwarder);
}

void api_on_edited(void *owner, const cJSON *outcome)
{
    struct console *console = owner;

    console->edit_outcome = cJSON_Duplicate(outcome, true);
    if (json_string(outcome, "failure"))
        finish_edit(console, NULL);
    else
        reloader_reload_then(console->server->reloader, finish_edit, console);
}

/* Returns whether the order has just been placed. */
static bool order_edit(struct client *client, struct allowlist_writer_order order)
{
    struct console *console = client->console;
    struct error error;

    if (!console->writer) {
        client_refuse(client, 409,
                      "this allowlist is in a folder that the box can write, so it is read only when the run "
                      "starts; edit it, and start a new run");
    } else if (!allowlist_writer_is_busy(console->writer) && !console->edit_outcome) {
        if (allowlist_writer_place(console->writer, &order, &error))
            console->editor = client;
        else
            client_refuse(client, 503, error.text);
    }
    return console->editor == client;
}

static void post_edit(struct client *client, const struct parameters *parameters)
{
    if (parameters->action && (parameters->rule || parameters->target))
        order_edit(client,
                   (struct allowlist_writer_order){parameters->action, parameters->rule, parameters->target,
                                                   parameters->list, number_in(parameters->occurrence)});
    else
        client_refuse(client, 400, "an edit needs an action, and a rule or a target");
}

static void on_remembered(void *owner, uint64_t id, const char *failure)
{
    struct console *console = owner;
    struct client *client;

    if (!console)
        return;
    LIST_FOREACH (client, &console->clients, link) {
        if (client->remembered_id == id && !client->outcome) {
            client->outcome = cJSON_CreateObject();
            cJSON_AddArrayToObject(client->outcome, "notes");
            if (failure)
                cJSON_AddStringToObject(client->outcome, "failure", failure);
            forwarder_wake(client->forwarder);
        }
    }
}

static void post_answer(struct client *client, const struct parameters *parameters)
{
    struct question *question = questions_first(client->console->server->questions);
    char target[ENDPOINT_TEXT_SIZE];
    enum reply reply;

    while (question && question->id != number_in(parameters->id))
        question = TAILQ_NEXT(question, link);
    if (!question) {
        client_refuse(client, 409, "that question has been answered or withdrawn, or its time ran out");
    } else if (!question_offers(question, cursor_of(parameters->reply), &reply)) {
        client_refuse(client, 400,
                      cursor_equals(cursor_of(parameters->reply), "once")
                          ? "the client has stopped waiting, so there is nothing to allow once"
                          : "the reply is once or deny or, where the question offers them, run, results, "
                            "read_only or always");
    } else if (reply != REPLY_ALWAYS && reply != REPLY_READ_ONLY) {
        question_reply(question, reply);
        answer_done(client);
    } else if (question_is_approval(question)) {
        client->remembered_id = question->id;
        question_remember(question, on_remembered);
    } else if (order_edit(client,
                          (struct allowlist_writer_order){reply == REPLY_ALWAYS ? "allow" : "allow-read-only",
                                                          NULL,
                                                          endpoint_format(&question->target, target)})) {
        question->when_covered = reply;
    }
}

static void post_revoke(struct client *client, const struct parameters *parameters)
{
    struct server *server = client->console->server;

    if (questions_revoke(server->questions, parameters->rule)) {
        recheck_start(server->recheck);
        answer_done(client);
    } else {
        client_refuse(client, 409, "there is no such answer for this run, or it has been taken back");
    }
}

static void answer_outcome(struct client *client)
{
    const char *failure = json_string(client->outcome, "failure");
    char *json = cJSON_PrintUnformatted(client->outcome);

    if (failure)
        client_refuse(client, 409, failure);
    else
        client_answer(client, 200, "application/json", cursor_of(json));
    cJSON_free(json);
}

static const struct route {
    const char *method, *path;
    void (*serve)(struct client *client, const struct parameters *parameters);
} routes[] = {
    {"GET", "/api/state", get_state},     {"GET", "/api/rules", get_rules},
    {"POST", "/api/answer", post_answer}, {"POST", "/api/revoke", post_revoke},
    {"POST", "/api/edit", post_edit},     {0},
};

void api_serve(struct client *client, struct cursor method, struct cursor path, struct cursor query)
{
    const struct route *route = routes;
    struct parameters parameters = {0};
    struct strings values = {0};

    while (route->path && !(cursor_equals(method, route->method) && cursor_equals(path, route->path)))
        route++;
    if (client->outcome)
        answer_outcome(client);
    else if (!route->path)
        client_refuse(client, 404, "the console has no such method and path");
    else if (!parameters_read(query, &parameters, &values))
        client_refuse(client, 400, "that is too long, or not text; give one host, URL or preset");
    else if (client->console->editor != client && !client->remembered_id)
        route->serve(client, &parameters);
    strings_free(&values);
}
