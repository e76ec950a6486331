#include "proxy/ui_proxy/ui_proxy.h"

#include <errno.h>
#include <unistd.h>

#include "lib/base/memory.h"
#include "lib/base/random.h"
#include "lib/ipc/protocol.h"
#include "lib/net/socket.h"
#include "proxy/connection/listener.h"
#include "proxy/ui_proxy/response_headers.h"
#include "proxy/ui_proxy/ui_client.h"

enum { HTTP_PORT = 80 };

static int listen_on(uint16_t port, struct error *error)
{
    struct host loopback = host_literal("127.0.0.1");
    int fd = socket_listen(&loopback.address, port);
    if (fd < 0 && errno == EADDRINUSE)
        fail(error,
             "port %u is taken; stop what uses it, set DSH_PORT to another, or unset it for a free one",
             port);
    else if (fd < 0)
        fail_errno(error, "cannot open port %u for the web UI (DSH_PORT chooses it)", port);
    return fd;
}

static void on_page_ui_client(void *ui_proxy, int fd)
{
    ui_client_start(ui_proxy, &((struct ui_proxy *)ui_proxy)->page_origin_port, fd);
}

static void on_dsh_ui_client(void *ui_proxy, int fd)
{
    ui_client_start(ui_proxy, &((struct ui_proxy *)ui_proxy)->dsh_origin_port, fd);
}

static struct origin_port open_origin_port(struct ui_proxy *ui_proxy, int fd,
                                           void (*on_ui_client)(void *ui_proxy, int fd))
{
    uint16_t port = socket_local_port(fd);

    server_reserve_port(ui_proxy->server, port);
    listener_start_service(ui_proxy->server, fd, on_ui_client, ui_proxy);
    return (struct origin_port){port == HTTP_PORT ? copy_string("http://127.0.0.1")
                                                  : format_string("http://127.0.0.1:%u", port),
                                random_token()};
}

/* dsh's port is a new one each run, so that no project finds what another left in the browser's storage.
 * The cookie is named for the page's port: two runs at once have two, and later runs replace it. */
struct ui_proxy *ui_proxy_open(struct server *server, const struct ui_proxy_settings *settings,
                               struct error *error)
{
    int page_fd = listen_on(settings->port ? settings->port : UI_PROXY_USUAL_PORT, error);

    if (page_fd < 0 && !settings->port)
        page_fd = listen_on(0, error);
    if (page_fd < 0)
        return NULL;

    int dsh_fd = listen_on(0, error);
    if (dsh_fd < 0) {
        close(page_fd);
        return NULL;
    }

    struct ui_proxy *ui_proxy = allocate(sizeof *ui_proxy);
    struct origin_port *page = &ui_proxy->page_origin_port, *dsh = &ui_proxy->dsh_origin_port;
    char *pass = random_token();

    ui_proxy->server = server;
    ui_proxy->pool = connection_pool_create(server, ui_clients_wake, ui_proxy);
    *page = open_origin_port(ui_proxy, page_fd, on_page_ui_client);
    *dsh = open_origin_port(ui_proxy, dsh_fd, on_dsh_ui_client);
    page->ticket = random_token();
    dsh->cookie = format_string("dsh-airlock-%u=%s", socket_local_port(page_fd), pass);
    ui_proxy->policy = response_headers_policy(dsh->origin, page->origin);
    ui_proxy->page =
        (struct page){copy_string(settings->title), copy_string(settings->note), copy_string(dsh->origin),
                      format_string("%s" ADMISSION_ENTRY_PATH "?token=%s", dsh->origin, dsh->token),
                      format_string("%s" ADMISSION_BROWSER_CHECK_PATH "?token=%s", dsh->origin, dsh->token)};
    free(pass);
    return ui_proxy;
}

static void free_origin_port(struct origin_port *origin_port)
{
    free(origin_port->origin);
    free(origin_port->token);
    free(origin_port->ticket);
    free(origin_port->cookie);
}

void ui_proxy_close(struct ui_proxy *ui_proxy)
{
    if (!ui_proxy)
        return;
    ui_clients_free(ui_proxy);
    connection_pool_free(ui_proxy->pool);
    free_origin_port(&ui_proxy->page_origin_port);
    free_origin_port(&ui_proxy->dsh_origin_port);
    page_free(&ui_proxy->page);
    free(ui_proxy->policy);
    free(ui_proxy);
}

const char *ui_proxy_origin(const struct ui_proxy *ui_proxy)
{
    return ui_proxy->page_origin_port.origin;
}

void ui_proxy_show_bar(struct ui_proxy *ui_proxy, const char *origin, const char *url)
{
    ui_proxy->page.bar_origin = copy_string(origin);
    ui_proxy->page.bar_url = copy_string(url);
}

char *ui_proxy_sign_in_url(const struct ui_proxy *ui_proxy)
{
    return format_string("%s/?token=%s", ui_proxy_origin(ui_proxy), ui_proxy->page_origin_port.token);
}

char *ui_proxy_ticket_url(const struct ui_proxy *ui_proxy)
{
    return format_string("%s/?ticket=%s", ui_proxy_origin(ui_proxy), ui_proxy->page_origin_port.ticket);
}
