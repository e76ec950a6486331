/* The UI proxy: the only way from the user's browser to dsh's web UI.
 *
 * It has two ports on 127.0.0.1, and so two origins. One serves a page of ours, which shows the other in a
 * sandboxed frame. The other passes requests to dsh, over connections that dsh opens to us
 * (connection_pool.h). */
#pragma once

#include <stdint.h>

#include "lib/base/error.h"

struct ui_proxy_settings {
    uint16_t port;     /* of our page; 0 for the usual one, or a free one if that is taken */
    const char *title; /* of the browser's tab */
    const char *note;  /* a sentence to show above dsh, or NULL */
};

struct ui_proxy;
struct server;

/* The server must not run after the UI proxy is closed, nor be closed before it. */
struct ui_proxy *ui_proxy_open(struct server *server, const struct ui_proxy_settings *settings,
                               struct error *error);
/* NULL is fine. */
void ui_proxy_close(struct ui_proxy *ui_proxy);

/* Of our page: http://127.0.0.1:PORT. */
const char *ui_proxy_origin(const struct ui_proxy *ui_proxy);
/* Has our page show this one above dsh. */
void ui_proxy_show_bar(struct ui_proxy *ui_proxy, const char *origin, const char *url);

/* Both are allocated. The second signs in only once, so it is safe on a command line, which other users of
 * the machine can read. */
char *ui_proxy_sign_in_url(const struct ui_proxy *ui_proxy);
char *ui_proxy_ticket_url(const struct ui_proxy *ui_proxy);
