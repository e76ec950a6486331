#include "proxy/http/forwarder.h"

#include <string.h>

#include "lib/base/memory.h"
#include "lib/net/timer.h"
#include "proxy/http/message.h"
#include "proxy/http/response.h"

enum {
    KEEP_ALIVE_MS = 10 * 60 * 1000,
    HOLD_SILENCE_MS = 1000,
    HOLD_LIMIT = 4 << 20,
    ALL_HOLDS_LIMIT = 64 << 20,
    ABSORB_LIMIT = 64 << 20,
    WHOLE_BODY_LIMIT = 64 << 20,
    ALL_WHOLE_BODIES_LIMIT = 128 << 20,
};

/* One request and its response. */
struct exchange {
    struct http_body body;
    struct text head, held; /* not yet released */
    size_t counted;         /* in `held_by_all`, until the upstream has taken it */
    uint64_t absorbed;
    bool wants_more, is_held_whole, has_body;
    struct response response;
};

struct forwarder {
    const struct forwarder_hooks *hooks;
    void *owner;
    struct stream *client, *upstream;
    enum stage { READING_HEAD, ASKING_OWNER, ABSORBING, HOLDING, EXCHANGING, OVER } stage;
    struct exchange exchange;
    bool is_between_requests, upstream_was_used;
    uint64_t timeout_ms;
    struct event *wake, *timer;
    bool is_overdue;
};

static size_t held_by_all;

static void set_deadline(struct forwarder *forwarder, uint64_t ms)
{
    forwarder->is_overdue = false;
    timer_start(forwarder->timer, ms);
}

static void stop_counting(struct exchange *exchange)
{
    held_by_all -= exchange->counted;
    exchange->counted = 0;
}

static void drop_held(struct exchange *exchange)
{
    text_free(&exchange->held);
    text_wipe(&exchange->head);
}

static void clear_exchange(struct exchange *exchange)
{
    stop_counting(exchange);
    drop_held(exchange);
    mask_free(&exchange->response.mask);
    *exchange = (struct exchange){0};
}

static void send_last_words(struct forwarder *forwarder, struct text *words)
{
    if (forwarder->stage != OVER && !forwarder->exchange.response.has_begun)
        stream_write(forwarder->client, text_cursor(words));
    forwarder->stage = OVER;
    text_free(words);
}

void forwarder_answer(struct forwarder *forwarder, struct answer answer)
{
    struct text words = {0};

    answer.omits_body = forwarder->exchange.response.answers_head;
    answer_add(&words, &answer);
    send_last_words(forwarder, &words);
}

void forwarder_refuse(struct forwarder *forwarder, unsigned status, const char *message)
{
    struct text words = {0};

    answer_add_refusal(&words, status, message, forwarder->exchange.response.answers_head);
    send_last_words(forwarder, &words);
}

static void refuse_fault(struct forwarder *forwarder, unsigned status, enum reason reason, const char *detail)
{
    if (forwarder->hooks->on_fault)
        forwarder->hooks->on_fault(forwarder->owner, reason, detail);
    forwarder_refuse(forwarder, status, detail);
}

static void wait_for_head(struct forwarder *forwarder)
{
    struct stream *client = forwarder->client;
    bool has_begun = stream_input(client).size > 0;

    if (has_begun && forwarder->is_between_requests) {
        forwarder->is_between_requests = false;
        set_deadline(forwarder, forwarder->timeout_ms);
    }

    /* Pools open TLS connections that they never use. */
    bool is_idle = forwarder->is_between_requests || (!has_begun && stream_is_secure(client));
    if (stream_failure(client) && stream_has_tls(client) && !stream_is_secure(client))
        refuse_fault(forwarder, 400, REASON_TLS, stream_failure(client));
    else if (stream_has_ended(client) && has_begun)
        refuse_fault(forwarder, 400, REASON_MALFORMED, "the request ends before its head does");
    else if (forwarder->is_overdue && !is_idle)
        refuse_fault(forwarder, 408, REASON_TIMEOUT, "the client sent no whole request in time");
    else if (forwarder->is_overdue || stream_has_ended(client))
        forwarder->stage = OVER;
}

static void ask_owner(struct forwarder *forwarder)
{
    struct exchange *exchange = &forwarder->exchange;
    struct http_head request;
    struct error error;
    enum parse_result result = http_parse_request(stream_input(forwarder->client), &request, &error);

    if (result == PARSE_INCOMPLETE) {
        wait_for_head(forwarder);
    } else if (result == PARSE_TOO_LARGE) {
        refuse_fault(forwarder, 431, REASON_TOO_LARGE, error.text);
    } else if (result == PARSE_MALFORMED || !http_body_of_request(&request, &exchange->body, &error)) {
        refuse_fault(forwarder, 400, REASON_MALFORMED, error.text);
    } else {
        forwarder->stage = ASKING_OWNER;
        exchange->response.answers_head = cursor_equals(request.method, "HEAD");
        forwarder->hooks->on_request(forwarder->owner, &request);
    }
}

static void read_head(struct forwarder *forwarder)
{
    struct stream *upstream = forwarder->upstream;

    /* What an upstream says unasked must never pass for the answer to the next request. */
    if (upstream && (stream_has_ended(upstream) || stream_input(upstream).size))
        forwarder_set_upstream(forwarder, NULL);
    if (stream_has_room(forwarder->client))
        ask_owner(forwarder);
}

static void expect_content(struct forwarder *forwarder)
{
    bool can_stream = forwarder->stage == HOLDING && !forwarder->exchange.is_held_whole;

    set_deadline(forwarder, can_stream ? HOLD_SILENCE_MS : forwarder->timeout_ms);
}

/* Where we read the body before the upstream has seen the head, we must be the one to ask for it. */
static void start_reading_body(struct forwarder *forwarder, const struct http_head *request, bool invites)
{
    if (invites && http_head_lists(request, "expect", cursor_of("100-continue"))) {
        stream_write(forwarder->client, cursor_of("HTTP/1.1 100 Continue\r\n\r\n"));
        stream_flush(forwarder->client);
    }
    expect_content(forwarder);
}

void forwarder_absorb(struct forwarder *forwarder, const struct http_head *request)
{
    forwarder->stage = ABSORBING;
    start_reading_body(forwarder, request, true);
    stream_consume(forwarder->client, request->size);
}

void forwarder_forward(struct forwarder *forwarder, struct http_head *request, const struct forwarding *how)
{
    struct exchange *exchange = &forwarder->exchange;
    struct response *response = &exchange->response;

    forwarder->stage = HOLDING;
    exchange->wants_more = how->holds_body;
    exchange->is_held_whole = how->holds_whole_body;
    exchange->has_body = !http_body_has_ended(&exchange->body);
    start_reading_body(forwarder, request, how->holds_body);

    response->client = forwarder->client;
    response->upstream = forwarder->upstream;
    response->on_head = forwarder->hooks->on_response;
    response->on_content = forwarder->hooks->on_reply;
    response->owner = forwarder->owner;
    response->closes = message_closes(request);
    response->needs_unencoded = how->needs_unencoded;
    response->client_is_version_1_0 = request->is_version_1_0;
    response->may_upgrade = message_upgrades_to_websocket(request) && http_body_has_ended(&exchange->body);
    for (size_t i = 0; i < how->secret_count; i++)
        mask_add_secret(&response->mask, how->secrets[i]);

    message_remove_hop_headers(request);
    if (response->may_upgrade)
        message_add_websocket_upgrade(request);
    if (how->holds_body)
        http_head_remove(request, "expect");
    if (exchange->is_held_whole && exchange->has_body) {
        http_head_remove(request, "content-length");
        http_head_remove(request, "transfer-encoding");
    }
    if (how->needs_unencoded) {
        http_head_set(request, "Accept-Encoding", cursor_of("identity"));
        http_head_remove(request, "sec-websocket-extensions");
    }
    for (size_t i = 0; i < how->added_count; i++)
        http_head_set(request, how->added_headers[i].name, how->added_headers[i].value);
    message_add_head(&exchange->head, request);
    stream_consume(forwarder->client, request->size);
}

static void deliver_content(struct forwarder *forwarder, struct cursor content)
{
    struct exchange *exchange = &forwarder->exchange;

    if (forwarder->stage == EXCHANGING) {
        message_write_content(forwarder->upstream, content, exchange->body.framing == FRAMING_CHUNKED,
                              http_body_has_ended(&exchange->body));
    } else if (forwarder->stage == HOLDING) {
        text_add_bytes(&exchange->held, content);
        exchange->counted += content.size;
        held_by_all += content.size;
        expect_content(forwarder);
    } else {
        exchange->absorbed += content.size;
    }
}

/* Returns false when there is nothing to take for now. */
static bool take_content(struct forwarder *forwarder)
{
    struct exchange *exchange = &forwarder->exchange;
    struct cursor input = stream_input(forwarder->client), rest = input, content;
    struct error error;

    if (forwarder->stage == OVER || http_body_has_ended(&exchange->body))
        return false;
    if (!http_body_take(&exchange->body, &rest, &content, &error)) {
        refuse_fault(forwarder, 400, REASON_MALFORMED, error.text);
        return false;
    }

    bool is_last = http_body_has_ended(&exchange->body);
    if (content.size || is_last) {
        if (forwarder->hooks->on_content)
            exchange->wants_more &= forwarder->hooks->on_content(forwarder->owner, content, is_last);
        deliver_content(forwarder, content);
    }
    stream_consume(forwarder->client, input.size - rest.size);
    return content.size > 0;
}

/* Returns whether the body is whole, and the owner has seen it. */
static bool await_whole_body(struct forwarder *forwarder)
{
    struct exchange *exchange = &forwarder->exchange;

    if (exchange->held.size > WHOLE_BODY_LIMIT) {
        refuse_fault(forwarder, 413, REASON_TOO_LARGE, "a body that must be checked can be at most 64 MiB");
    } else if (http_body_has_ended(&exchange->body)) {
        forwarder->hooks->on_body(forwarder->owner, &exchange->held);
        return forwarder->stage != OVER;
    } else if (held_by_all > ALL_WHOLE_BODIES_LIMIT) {
        refuse_fault(forwarder, 503, REASON_OVERLOADED,
                     "too many large requests await their checks; try again");
    } else if (stream_has_ended(forwarder->client)) {
        refuse_fault(forwarder, 400, REASON_MALFORMED, "the request ends before its body does");
    } else if (forwarder->is_overdue) {
        refuse_fault(forwarder, 408, REASON_TIMEOUT, "the client sent no whole request in time");
    }
    return false;
}

/* Reads what has come. Returns whether the wait for the body is over, and the owner has not refused. */
static bool gather_body(struct forwarder *forwarder)
{
    struct exchange *exchange = &forwarder->exchange;

    while (take_content(forwarder))
        continue;
    if (exchange->is_held_whole && (forwarder->stage == OVER || !await_whole_body(forwarder)))
        return false;

    bool is_enough = forwarder->stage == ABSORBING
        ? exchange->absorbed >= ABSORB_LIMIT
        : !exchange->wants_more || exchange->held.size >= HOLD_LIMIT || held_by_all >= ALL_HOLDS_LIMIT;
    if (forwarder->stage == OVER
        || !(is_enough || http_body_has_ended(&exchange->body) || forwarder->is_overdue
             || stream_has_ended(forwarder->client)))
        return false;
    if (forwarder->hooks->on_release)
        forwarder->hooks->on_release(forwarder->owner);
    return forwarder->stage != OVER;
}

static void absorb(struct forwarder *forwarder)
{
    if (gather_body(forwarder))
        forwarder->stage = OVER;
}

/* Its length goes before the blank line that ends the head. */
static void send_whole_body(struct forwarder *forwarder)
{
    struct exchange *exchange = &forwarder->exchange;
    char *length = format_string("Content-Length: %zu\r\n\r\n", exchange->held.size);

    stream_write_secret(forwarder->upstream,
                        (struct cursor){exchange->head.data, exchange->head.size - strlen("\r\n")});
    stream_write(forwarder->upstream, cursor_of(length));
    stream_write(forwarder->upstream, text_cursor(&exchange->held));
    free(length);
}

static void hold(struct forwarder *forwarder)
{
    struct exchange *exchange = &forwarder->exchange;

    if (!gather_body(forwarder))
        return;
    forwarder->stage = EXCHANGING;
    event_del(forwarder->timer);
    if (exchange->is_held_whole && exchange->has_body) {
        send_whole_body(forwarder);
    } else {
        stream_write_secret(forwarder->upstream, text_cursor(&exchange->head));
        deliver_content(forwarder, text_cursor(&exchange->held));
    }
    drop_held(exchange);
}

/* A client that has finished sending is shown so to the upstream, which may then stop work that nobody
 * awaits. */
static void pass_request(struct forwarder *forwarder)
{
    struct stream *client = forwarder->client, *upstream = forwarder->upstream;
    bool is_cut_short = false;

    if (forwarder->exchange.response.stage == RESPONSE_WEBSOCKET) {
        stream_pipe(client, upstream);
    } else {
        while (stream_has_room(upstream) && !stream_is_write_closed(upstream) && take_content(forwarder))
            continue;
        is_cut_short = stream_has_room(upstream) && !http_body_has_ended(&forwarder->exchange.body);
    }
    if (forwarder->stage != EXCHANGING)
        return;
    stream_flush(upstream);
    if (stream_has_room(upstream))
        stop_counting(&forwarder->exchange);
    if (stream_has_ended(client) && (is_cut_short || stream_input(client).size == 0))
        stream_end(upstream);
}

static void report_failed_response(struct forwarder *forwarder)
{
    char *message =
        format_string("the host gave no usable answer: %s", forwarder->exchange.response.failure.text);
    bool has_closed = stream_has_ended(forwarder->upstream) && stream_input(forwarder->upstream).size == 0;

    /* We show the host that the client has gone, so a host that closes then has not failed. */
    if (forwarder->hooks->on_failure && !(has_closed && stream_has_ended(forwarder->client)))
        forwarder->hooks->on_failure(forwarder->owner, message);
    /* An idle upstream that closed just as we wrote: clients try again after a bare close, as they would
     * unproxied. */
    if (has_closed && forwarder->upstream_was_used)
        forwarder->stage = OVER;
    else
        forwarder_refuse(forwarder, 502, message);
    free(message);
}

static void finish_exchange(struct forwarder *forwarder)
{
    struct exchange *exchange = &forwarder->exchange;
    struct stream *upstream = forwarder->upstream;
    bool is_sent = http_body_has_ended(&exchange->body) && stream_backlog(upstream) == 0;
    bool upstream_is_gone = stream_is_write_closed(upstream) || stream_has_ended(upstream);
    bool client_is_spent = stream_has_ended(forwarder->client) && stream_backlog(upstream) == 0;

    if (is_sent && !exchange->response.upstream_closes && forwarder->hooks->on_upstream_idle)
        forwarder->hooks->on_upstream_idle(forwarder->owner, exchange->response.keep_alive_seconds);
    if (is_sent && !exchange->response.closes) {
        clear_exchange(exchange);
        forwarder->stage = READING_HEAD;
        forwarder->is_between_requests = forwarder->upstream_was_used = true;
        set_deadline(forwarder, KEEP_ALIVE_MS);
    } else if (is_sent || upstream_is_gone || client_is_spent) {
        forwarder->stage = OVER;
    }
}

static void exchange_bytes(struct forwarder *forwarder)
{
    struct response *response = &forwarder->exchange.response;

    pass_request(forwarder);
    if (forwarder->stage != EXCHANGING)
        return;
    response_advance(response);
    if (response->stage == RESPONSE_WEBSOCKET)
        pass_request(forwarder);
    if (response->stage == RESPONSE_FAILED)
        report_failed_response(forwarder);
    else if (stream_is_write_closed(forwarder->client) || stream_failure(forwarder->client))
        forwarder->stage = OVER;
    else if (response->stage == RESPONSE_DONE)
        finish_exchange(forwarder);
}

static void advance(void *owner)
{
    static void (*const steps[])(struct forwarder *) = {[READING_HEAD] = read_head,
                                                        [ASKING_OWNER] = ask_owner,
                                                        [ABSORBING] = absorb,
                                                        [HOLDING] = hold,
                                                        [EXCHANGING] = exchange_bytes};
    struct forwarder *forwarder = owner;

    while (forwarder->stage != OVER) {
        enum stage before = forwarder->stage;

        steps[before](forwarder);
        if (forwarder->stage == before || forwarder->stage == ASKING_OWNER)
            return;
    }
    forwarder->hooks->on_end(forwarder->owner);
}

static void on_wake(evutil_socket_t fd, short what, void *forwarder)
{
    advance(forwarder);
}

static void on_deadline(evutil_socket_t fd, short what, void *forwarder)
{
    ((struct forwarder *)forwarder)->is_overdue = true;
    advance(forwarder);
}

struct forwarder *forwarder_create(struct event_base *loop, struct stream *client, uint64_t timeout_ms,
                                   const struct forwarder_hooks *hooks, void *owner)
{
    struct forwarder *forwarder = allocate(sizeof *forwarder);

    *forwarder = (struct forwarder){hooks,
                                    owner,
                                    client,
                                    .timeout_ms = timeout_ms,
                                    .wake = evtimer_new(loop, on_wake, forwarder),
                                    .timer = evtimer_new(loop, on_deadline, forwarder)};
    stream_watch(client, advance, forwarder);
    set_deadline(forwarder, timeout_ms);
    forwarder_wake(forwarder);
    return forwarder;
}

void forwarder_free(struct forwarder *forwarder)
{
    if (!forwarder)
        return;
    stream_watch(forwarder->client, NULL, NULL);
    stream_free(forwarder->upstream);
    clear_exchange(&forwarder->exchange);
    event_free(forwarder->wake);
    event_free(forwarder->timer);
    free(forwarder);
}

void forwarder_wake(struct forwarder *forwarder)
{
    timer_fire(forwarder->wake);
}

void forwarder_set_upstream(struct forwarder *forwarder, struct stream *upstream)
{
    stream_free(forwarder->upstream);
    forwarder->upstream = upstream;
    forwarder->upstream_was_used = false;
    if (upstream)
        stream_watch(upstream, advance, forwarder);
}

struct stream *forwarder_take_upstream(struct forwarder *forwarder)
{
    struct stream *upstream = forwarder->upstream;

    forwarder->upstream = NULL;
    return upstream;
}

struct stream *forwarder_upstream(const struct forwarder *forwarder)
{
    return forwarder->upstream;
}
