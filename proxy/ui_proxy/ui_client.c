#include "proxy/ui_proxy/ui_client.h"

#include <unistd.h>

#include "lib/base/embedded.h"
#include "lib/base/memory.h"
#include "lib/net/timer.h"
#include "proxy/connection/connection.h"
#include "proxy/http/forwarder.h"
#include "proxy/ui_proxy/response_headers.h"

enum { UI_CLIENT_LIMIT = 1024 };

struct ui_client {
    LIST_ENTRY(ui_client) link;
    struct ui_proxy *ui_proxy;
    struct origin_port *origin_port;
    struct stream *client;
    struct forwarder *forwarder;
    struct event *wait; /* pending while a request waits for a connection to dsh */
    bool is_overdue;
};

static const struct {
    unsigned status;
    const char *message;
} refusals[] = {
    [REFUSE_NOT_SIGNED_IN] = {401, "Open the sign-in URL that dsh-airlock printed. Each run has a new one."},
    [REFUSE_HOST] = {403, "Open the sign-in URL as it was printed, with 127.0.0.1 and the same port."},
    [REFUSE_ORIGIN] = {403, "No other page may use dsh."},
    [REFUSE_OUTSIDE_FRAME] = {403, "dsh is shown only inside the page at the sign-in URL."},
    [REFUSE_TARGET] = {400, "The request must name a path."},
};

/* Takes over `headers`. */
static void answer(struct ui_client *ui_client, unsigned status, const char *type, struct text *headers,
                   const char *body)
{
    text_add(headers,
             "Cache-Control: no-store\r\nReferrer-Policy: no-referrer\r\n"
             "X-Content-Type-Options: nosniff\r\nOrigin-Agent-Cluster: ?1\r\n");
    forwarder_answer(ui_client->forwarder,
                     (struct answer){status, type, text_string(headers), cursor_of(body)});
    text_free(headers);
}

static void refuse(struct ui_client *ui_client, unsigned status, const char *message)
{
    char *body = format_string("dsh-airlock: %s\n", message);

    answer(ui_client, status, "text/plain", &(struct text){0}, body);
    free(body);
}

static void show_page(struct ui_client *ui_client)
{
    struct text body = {0}, headers = {0};

    page_render(&ui_client->ui_proxy->page, &body, &headers);
    answer(ui_client, 200, "text/html; charset=utf-8", &headers, text_string(&body));
    text_free(&body);
}

static void show_browser_check(struct ui_client *ui_client)
{
    struct text headers = {0};

    text_printf(&headers, "Connection-Allowlist: (\"%s" ADMISSION_BROWSER_CHECK_PATH "/listed\")\r\n",
                ui_client->origin_port->origin);
    answer(ui_client, 200, "text/html; charset=utf-8", &headers,
           embedded_find("proxy/ui_proxy/assets/browser-check.html"));
}

static void redeem_ticket(struct ui_client *ui_client)
{
    struct text headers = {0};

    free(ui_client->origin_port->ticket);
    ui_client->origin_port->ticket = NULL;
    text_printf(&headers, "Location: /?token=%s\r\n", ui_client->origin_port->token);
    answer(ui_client, 303, "text/plain", &headers, "");
}

static void give_cookie(struct ui_client *ui_client)
{
    struct text headers = {0};

    text_printf(&headers, "Location: /\r\nSet-Cookie: %s; Path=/; HttpOnly; SameSite=Strict\r\n",
                ui_client->origin_port->cookie);
    answer(ui_client, 303, "text/plain", &headers, "");
}

/* Beside ours, the browser may send the cookies of the user's other local servers. */
static void pass_to_dsh(struct ui_client *ui_client, struct http_head *request)
{
    if (!forwarder_upstream(ui_client->forwarder))
        forwarder_set_upstream(ui_client->forwarder, connection_pool_take(ui_client->ui_proxy->pool));
    if (forwarder_upstream(ui_client->forwarder)) {
        event_del(ui_client->wait);
        ui_client->is_overdue = false;
        http_head_remove(request, "cookie");
        forwarder_forward(ui_client->forwarder, request, &(struct forwarding){0});
    } else if (ui_client->is_overdue) {
        refuse(ui_client, 503, "dsh does not answer. See what it printed in the terminal, then reload.");
    } else if (!evtimer_pending(ui_client->wait, NULL)) {
        timer_start(ui_client->wait, ui_client->ui_proxy->server->settings.timeout_ms);
    }
}

static void on_request(void *owner, struct http_head *request)
{
    struct ui_client *ui_client = owner;
    enum admission admission = ui_client->origin_port == &ui_client->ui_proxy->page_origin_port
        ? admission_to_page(ui_client->origin_port, request)
        : admission_to_dsh(ui_client->origin_port, request);

    if (admission == ADMIT_TO_DSH)
        pass_to_dsh(ui_client, request);
    else if (admission == ADMIT_TO_PAGE)
        show_page(ui_client);
    else if (admission == ADMIT_TO_BROWSER_CHECK)
        show_browser_check(ui_client);
    else if (admission == ADMIT_BY_TICKET)
        redeem_ticket(ui_client);
    else if (admission == ADMIT_TO_COOKIE)
        give_cookie(ui_client);
    else
        refuse(ui_client, refusals[admission].status, refusals[admission].message);
}

static void on_response(void *ui_client, struct http_head *response)
{
    response_headers_apply(response, ((struct ui_client *)ui_client)->ui_proxy->policy);
}

static void on_end(void *owner)
{
    struct ui_client *ui_client = owner;

    forwarder_free(ui_client->forwarder);
    connection_close_client(ui_client->ui_proxy->server, ui_client->client);
    event_free(ui_client->wait);
    LIST_REMOVE(ui_client, link);
    ui_client->ui_proxy->ui_client_count--;
    free(ui_client);
}

static void on_overdue(evutil_socket_t fd, short what, void *owner)
{
    struct ui_client *ui_client = owner;

    ui_client->is_overdue = true;
    forwarder_wake(ui_client->forwarder);
}

void ui_client_start(struct ui_proxy *ui_proxy, struct origin_port *origin_port, int fd)
{
    static const struct forwarder_hooks hooks = {on_request, on_end, .on_response = on_response};
    struct server *server = ui_proxy->server;

    if (ui_proxy->ui_client_count == UI_CLIENT_LIMIT) {
        close(fd);
        return;
    }

    struct ui_client *ui_client = allocate(sizeof *ui_client);
    *ui_client = (struct ui_client){.ui_proxy = ui_proxy,
                                    .origin_port = origin_port,
                                    .client = stream_open(server->loop, fd),
                                    .wait = evtimer_new(server->loop, on_overdue, ui_client)};
    ui_client->forwarder =
        forwarder_create(server->loop, ui_client->client, server->settings.timeout_ms, &hooks, ui_client);
    LIST_INSERT_HEAD(&ui_proxy->ui_clients, ui_client, link);
    ui_proxy->ui_client_count++;
}

void ui_clients_wake(void *ui_proxy)
{
    for (struct ui_client *ui_client = LIST_FIRST(&((struct ui_proxy *)ui_proxy)->ui_clients); ui_client;
         ui_client = LIST_NEXT(ui_client, link))
        if (evtimer_pending(ui_client->wait, NULL))
            forwarder_wake(ui_client->forwarder);
}

void ui_clients_free(struct ui_proxy *ui_proxy)
{
    for (struct ui_client *ui_client = LIST_FIRST(&ui_proxy->ui_clients), *next; ui_client;
         ui_client = next) {
        next = LIST_NEXT(ui_client, link);
        on_end(ui_client);
    }
}
