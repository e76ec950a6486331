#include "launcher/checks/fakes/fakes.h"

#include <ctype.h>
#include <fcntl.h>
#include <signal.h>
#include <unistd.h>

#include "launcher/checks/fakes/replies.h"
#include "lib/base/file.h"
#include "lib/base/memory.h"
#include "lib/net/socket.h"
#include "lib/net/stream.h"
#include "lib/wire/client_hello.h"
#include "lib/wire/http_body.h"

#define LOOPBACK "127.0.0.1"
#define TLS_HANDSHAKE "\x16"

enum { REQUEST_LIMIT = 16 << 20, RECORDS_LIMIT = 256 << 20 };

struct server {
    struct event_base *loop;
    struct authority *authority;
    int records;
    int listener;
};

/* A connection carries one request. */
struct client {
    const struct server *server;
    struct stream *stream;
    struct text input;
    bool is_answered;
};

static void record(const struct client *client, const struct http_head *head, struct cursor body)
{
    const struct cursor *host = http_head_find(head, "host");
    struct text line = {0};

    text_add(&line, "{\"host\":");
    text_add_json(&line, host ? *host : cursor_of(""));
    text_add(&line, ",\"method\":");
    text_add_json(&line, head->method);
    text_add(&line, ",\"target\":");
    text_add_json(&line, head->target);
    text_add(&line, ",\"headers\":{");
    for (size_t i = 0; i < head->count; i++) {
        size_t start = line.size;

        text_add(&line, i ? "," : "");
        text_add_json(&line, head->headers[i].name);
        for (; start < line.size; start++)
            line.data[start] = tolower((uint8_t)line.data[start]);
        text_add(&line, ":");
        text_add_json(&line, head->headers[i].value);
    }
    text_add(&line, "},\"body\":");
    text_add_json(&line, body);
    text_printf(&line, ",\"tls\":%s}\n", stream_has_tls(client->stream) ? "true" : "false");
    if (!file_write_all(client->server->records, text_cursor(&line)))
        _exit(EXIT_FAILURE);
    text_free(&line);
}

static void answer(struct client *client, const struct http_head *head, struct cursor body)
{
    struct text response = {0};

    record(client, head, body);
    fake_reply(head, body, &response);
    stream_write(client->stream, text_cursor(&response));
    stream_flush(client->stream);
    stream_end(client->stream);
    client->is_answered = true;
    text_free(&response);
}

/* Answers once the request is whole. False for a malformed one. */
static bool read_request(struct client *client)
{
    struct cursor rest = text_cursor(&client->input), piece;
    struct http_head head;
    struct http_body framing;
    struct text body = {0};
    enum parse_result parsed = http_parse_request(rest, &head, NULL);

    if (parsed != PARSE_DONE)
        return parsed == PARSE_INCOMPLETE;
    cursor_take_at_most(&rest, head.size);

    bool is_valid = client->input.size <= REQUEST_LIMIT && http_body_of_request(&head, &framing, NULL);
    while (is_valid && (is_valid = http_body_take(&framing, &rest, &piece, NULL)) && piece.size)
        text_add_bytes(&body, piece);
    if (is_valid && http_body_has_ended(&framing))
        answer(client, &head, text_cursor(&body));
    text_free(&body);
    return is_valid;
}

static bool start_tls(struct client *client)
{
    struct client_hello hello;
    enum parse_result parsed = client_hello_parse(stream_input(client->stream), &hello);

    if (parsed == PARSE_DONE)
        stream_accept_tls(client->stream, client->server->authority,
                          hello.has_name ? hello.name.name : LOOPBACK, hello.takes_tls12);
    return parsed == PARSE_DONE || parsed == PARSE_INCOMPLETE;
}

static bool advance(struct client *client)
{
    struct cursor input = stream_input(client->stream);

    if (!client->input.size && !stream_has_tls(client->stream) && cursor_starts_with(input, TLS_HANDSHAKE))
        return start_tls(client);
    text_add_bytes(&client->input, input);
    stream_consume(client->stream, input.size);
    return client->is_answered || read_request(client);
}

static void on_change(void *owner)
{
    struct client *client = owner;

    if (advance(client) && (!stream_has_ended(client->stream) || stream_backlog(client->stream)))
        return;
    stream_free(client->stream);
    text_free(&client->input);
    free(client);
}

static void on_connection(evutil_socket_t listener, short events, void *owner)
{
    int fd = socket_accept(listener);

    if (fd < 0)
        return;

    struct client *client = allocate(sizeof *client);
    client->server = owner;
    client->stream = stream_open(client->server->loop, fd);
    stream_watch(client->stream, on_change, client);
}

static void on_lifeline_cut(evutil_socket_t fd, short events, void *owner)
{
    _exit(EXIT_SUCCESS);
}

static void serve(void *owner, int lifeline)
{
    struct server *server = owner;

    signal(SIGPIPE, SIG_IGN);
    server->loop = event_base_new();
    event_add(event_new(server->loop, server->listener, EV_READ | EV_PERSIST, on_connection, server), NULL);
    event_add(event_new(server->loop, lifeline, EV_READ, on_lifeline_cut, NULL), NULL);
    event_base_dispatch(server->loop);
}

bool fakes_start(struct fakes *fakes, const char *folder, struct error *error)
{
    *fakes = (struct fakes){.authority = format_string("%s/fakes-root.pem", folder),
                            .records = format_string("%s/fakes-received.jsonl", folder)};

    struct server server = {.authority = authority_create(error)};
    if (!server.authority)
        return false;

    struct address loopback;
    address_parse(cursor_of(LOOPBACK), &loopback);
    server.records = open(fakes->records, O_WRONLY | O_CREAT | O_TRUNC | O_CLOEXEC, 0600);

    server.listener = server.records < 0 ? -1 : socket_listen(&loopback, 0);
    fakes->port = socket_local_port(server.listener);

    struct helper_task task = {serve, &server, {(int[]){server.listener, server.records}, 2}};
    bool done = (server.listener >= 0 || fail_errno(error, "cannot start the fake services in %s", folder))
        && helper_start(&fakes->helper, &task, error)
        && file_replace(fakes->authority, cursor_of(authority_certificate(server.authority)), 0600, error);

    descriptor_close(&server.listener);
    descriptor_close(&server.records);
    authority_free(server.authority);
    return done;
}

cJSON *fakes_received(const struct fakes *fakes, struct error *error)
{
    struct text content = {0};
    cJSON *requests = file_read(fakes->records, RECORDS_LIMIT, &content, error) ? cJSON_CreateArray() : NULL;
    struct cursor rest = text_cursor(&content), line;

    while (requests && cursor_take_until(&rest, "\n", &line))
        cJSON_AddItemToArray(requests, cJSON_ParseWithLength(line.data, line.size));
    text_free(&content);
    return requests;
}

void fakes_stop(struct fakes *fakes)
{
    helper_end(&fakes->helper);
    free(fakes->authority);
    free(fakes->records);
}

void fakes_add_rule(const struct fakes *fakes, const char *host, struct text *allowlist)
{
    text_printf(allowlist, "  - {host: \"%s\", to: \"" LOOPBACK ":%u\"}\n", host, fakes->port);
}

void fakes_add_upstream(const struct fakes *fakes, struct text *allowlist)
{
    text_add(allowlist, "upstream:\n  ca: ");
    text_add_json(allowlist, cursor_of(fakes->authority));
    text_add(allowlist, "\n");
}

void fakes_drop_company_proxy(void)
{
    static const char *const variables[] = {"HTTPS_PROXY", "https_proxy", "HTTP_PROXY", "http_proxy"};

    for (size_t i = 0; i < COUNT_OF(variables); i++)
        unsetenv(variables[i]);
}
