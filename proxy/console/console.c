#include "proxy/console/service.h"

#include <errno.h>
#include <unistd.h>

#include "lib/base/memory.h"
#include "lib/base/random.h"
#include "lib/net/socket.h"
#include "lib/policy/advice.h"
#include "proxy/connection/listener.h"
#include "proxy/console/allowlist_writer.h"
#include "proxy/console/directory.h"
#include "proxy/session/questions.h"

static bool take_port(struct console *console, uint16_t port, struct error *error)
{
    struct host loopback = host_literal("127.0.0.1");

    console->listener = socket_listen(&loopback.address, port);
    if (console->listener < 0 && errno == EADDRINUSE)
        return fail(error, "port %u is taken; choose another with --console, or 0 for a free one", port);
    if (console->listener < 0)
        return fail_errno(error, "the console cannot listen on port %u", port);
    console->port = socket_local_port(console->listener);
    return true;
}

/* The token stands in the fragment, which a browser sends to no server. */
static bool publish(struct console *console, const struct server_settings *settings, struct error *error)
{
    const char *title = settings->run.workspace ? settings->run.workspace : "airlock-proxy serve";

    console->token = random_token();
    console->origin = format_string("http://127.0.0.1:%u", console->port);
    console->url = format_string("%s/#%s", console->origin, console->token);
    console->bar_url = format_string("%s/bar#%s", console->origin, console->token);
    console->ticket = random_token();
    console->ticket_url = format_string("%s/#ticket-%s", console->origin, console->ticket);
    console->directory_entry = directory_enter(settings->places, console->url, title, error);
    return console->directory_entry >= 0;
}

struct console *console_open(const struct server_settings *settings, uint16_t port, struct error *error)
{
    struct console *console = allocate(sizeof *console);

    console->listener = console->directory_entry = -1;
    console->version = 1;
    console->shared_hosts = advice_shared_hosts();
    if ((!settings->reloads || (console->writer = allowlist_writer_start(settings, error)))
        && take_port(console, port, error) && publish(console, settings, error))
        return console;
    console_close(console);
    return NULL;
}

static void on_record(void *owner, struct cursor line)
{
    struct console *console = owner;

    history_add(&console->history, line);
    overview_add(&console->overview, line);
    api_announce(console);
}

void console_attach(struct console *console, struct server *server)
{
    if (!console)
        return;
    console->server = server;
    server_reserve_port(server, console->port);
    listener_start_service(server, console->listener, client_start, console);
    console->listener = -1;
    log_observe(server->log, on_record, console);
    questions_observe(server->questions, api_announce, console);
    if (console->writer)
        allowlist_writer_watch(console->writer, server->loop, api_on_edited, console);
}

void console_close(struct console *console)
{
    if (!console)
        return;
    if (console->server) {
        api_finish(console);
        log_observe(console->server->log, NULL, NULL);
        questions_observe(console->server->questions, NULL, NULL);
    }
    while (!LIST_EMPTY(&console->clients))
        client_free(LIST_FIRST(&console->clients));
    allowlist_writer_free(console->writer);
    cJSON_Delete(console->edit_outcome);
    if (console->listener >= 0)
        close(console->listener);
    if (console->directory_entry >= 0)
        close(console->directory_entry);
    history_free(&console->history);
    overview_free(&console->overview);
    yaml_release(console->shared_hosts);
    free(console->token);
    free(console->origin);
    free(console->url);
    free(console->bar_url);
    free(console->ticket);
    free(console->ticket_url);
    free(console->framer);
    free(console);
}

const char *console_origin(const struct console *console)
{
    return console ? console->origin : NULL;
}

const char *console_url(const struct console *console)
{
    return console ? console->url : NULL;
}

const char *console_ticket_url(const struct console *console)
{
    return console ? console->ticket_url : NULL;
}

const char *console_embed(struct console *console, const char *origin)
{
    if (!console)
        return NULL;
    replace_string(&console->framer, copy_string(origin));
    return console->bar_url;
}
