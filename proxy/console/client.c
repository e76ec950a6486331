/* A browser's connection: who may ask, the page's files, and the headers of every answer. */
#include "proxy/console/service.h"

#include <unistd.h>

#include "lib/base/embedded.h"
#include "lib/base/memory.h"
#include "lib/base/suggestion.h"
#include "proxy/connection/connection.h"

enum { CLIENT_LIMIT = 128, TIMEOUT_MS = 10 * 1000 };

static const char header_format[] =
    "Content-Security-Policy: default-src 'none'; script-src 'self'; style-src 'self'; img-src 'self'; "
    "connect-src 'self'; base-uri 'none'; form-action 'none'; require-trusted-types-for 'script'; "
    "frame-ancestors %s\r\n"
    "Cross-Origin-Opener-Policy: same-origin\r\n"
    "Cross-Origin-Resource-Policy: same-origin\r\n"
    "Origin-Agent-Cluster: ?1\r\n"
    "Referrer-Policy: same-origin\r\n"
    "X-Content-Type-Options: nosniff\r\n"
    "Cache-Control: no-store\r\n";

static const struct {
    const char *suffix, *type;
} content_types[] = {
    {".html", "text/html; charset=utf-8"},
    {".css", "text/css; charset=utf-8"},
    {".mjs", "text/javascript; charset=utf-8"},
    {".svg", "image/svg+xml"},
};

static void answer_framed(struct client *client, struct answer answer, const char *framer)
{
    char *headers = format_string(header_format, framer ? framer : "'none'");

    answer.headers = headers;
    forwarder_answer(client->forwarder, answer);
    free(headers);
}

void client_answer(struct client *client, unsigned status, const char *content_type, struct cursor body)
{
    answer_framed(client, (struct answer){status, content_type, .body = body}, NULL);
}

void client_refuse(struct client *client, unsigned status, const char *message)
{
    struct text json = {0};

    text_add(&json, "{\"error\":{\"message\":");
    text_add_json(&json, cursor_of(message));
    text_add(&json, "}}\n");
    client_answer(client, status, "application/json", text_cursor(&json));
    text_free(&json);
}

/* The files are the same in every run and tell nothing, so they need no token. */
static void serve_file(struct client *client, struct cursor path)
{
    bool is_bar = cursor_equals(path, "/bar");

    if (is_bar || cursor_equals(path, "/"))
        path = cursor_of(is_bar ? "/bar.html" : "/console.html");

    char *name = format_string("proxy/console/assets%.*s", CURSOR_FORMAT(path));
    const char *content = embedded_find(name), *type = NULL;

    free(name);
    for (size_t i = 0; i < COUNT_OF(content_types); i++)
        if (cursor_ends_with(path, content_types[i].suffix))
            type = content_types[i].type;
    if (content && type)
        answer_framed(client, (struct answer){200, type, .body = cursor_of(content)},
                      is_bar ? client->console->framer : NULL);
    else
        client_refuse(client, 404, "the console has no such page");
}

/* Empty unless the header is there exactly once. */
static struct cursor sole_header(const struct http_head *request, const char *name)
{
    return http_head_count(request, name) == 1 ? *http_head_find(request, name) : cursor_of("");
}

/* Any other name may be one that a web site has pointed at loopback. */
static bool is_our_authority(const struct console *console, struct cursor authority)
{
    uint64_t port = 80;

    return (cursor_skip(&authority, "127.0.0.1") || cursor_skip(&authority, "localhost"))
        && (cursor_is_empty(&authority)
            || (cursor_skip(&authority, ":") && cursor_to_number(authority, 10, UINT16_MAX, &port)))
        && port == console->port;
}

static bool is_from_our_origin(const struct console *console, const struct http_head *request)
{
    struct cursor origin = sole_header(request, "origin");

    return !http_head_find(request, "origin")
        || (cursor_skip(&origin, "http://") && is_our_authority(console, origin));
}

static bool bears(const struct http_head *request, const char *secret)
{
    struct cursor credential = sole_header(request, "authorization");

    return secret && cursor_skip_any_case(&credential, "Bearer ")
        && cursor_equals_secret(credential, cursor_of(secret));
}

static void spend_ticket(struct client *client)
{
    struct console *console = client->console;
    char *json = format_string("{\"token\":\"%s\"}\n", console->token);

    client_answer(client, 200, "application/json", cursor_of(json));
    free(json);
    free(console->ticket);
    console->ticket = NULL;
}

/* The page shows what follows the colon. Anyone may get this, so it names no project: the command then lists
 * the consoles of all. */
static void refuse_token(struct client *client)
{
    struct suggestion_scope scope = {.is_standalone = suggestion_default_scope.is_standalone};
    struct text message = {0};

    text_add(&message, "the token is missing or wrong; for the sign-in URL, run: ");
    suggestion_add(&message, &scope, "console", NULL, NULL);
    client_refuse(client, 401, text_string(&message));
    text_free(&message);
}

static void on_request(void *owner, struct http_head *request)
{
    struct client *client = owner;
    const struct console *console = client->console;
    struct cursor query = request->target, path = {0};

    cursor_take_item(&query, '?', &path);
    if (!is_our_authority(console, sole_header(request, "host")))
        client_refuse(client, 403, "the console answers only as 127.0.0.1 or localhost, on its own port");
    else if (!is_from_our_origin(console, request))
        client_refuse(client, 403, "the console answers only its own page");
    else if (!cursor_starts_with(path, "/api/"))
        serve_file(client, path);
    else if (cursor_equals(path, "/api/token") && bears(request, console->ticket))
        spend_ticket(client);
    else if (!bears(request, console->token))
        refuse_token(client);
    else
        api_serve(client, request->method, path, query);
}

static void on_end(void *owner)
{
    struct client *client = owner;

    forwarder_free(client->forwarder);
    connection_close_client(client->console->server, client->stream);
    client->forwarder = NULL;
    client->stream = NULL;
    client_free(client);
}

static void on_timer(evutil_socket_t fd, short what, void *owner)
{
    struct client *client = owner;

    client->is_overdue = true;
    forwarder_wake(client->forwarder);
}

void client_start(void *owner, int fd)
{
    static const struct forwarder_hooks hooks = {on_request, on_end};
    struct console *console = owner;
    struct event_base *loop = console->server->loop;

    if (console->client_count == CLIENT_LIMIT) {
        close(fd);
        return;
    }

    struct client *client = allocate(sizeof *client);
    client->console = console;
    client->stream = stream_open(loop, fd);
    client->timer = evtimer_new(loop, on_timer, client);
    client->forwarder = forwarder_create(loop, client->stream, TIMEOUT_MS, &hooks, client);
    LIST_INSERT_HEAD(&console->clients, client, link);
    console->client_count++;
}

void client_free(struct client *client)
{
    struct console *console = client->console;

    if (console->editor == client)
        console->editor = NULL;
    console->client_count--;
    LIST_REMOVE(client, link);
    forwarder_free(client->forwarder);
    stream_free(client->stream);
    event_free(client->timer);
    cJSON_Delete(client->outcome);
    free(client);
}
