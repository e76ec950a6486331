/* The console: a page on a loopback port of its own that shows the server at work, answers its questions and
 * edits its allowlist. Every function but console_open() takes NULL for no console. */
#pragma once

#include "proxy/server/server.h"

struct console;

/* Takes the port, or a free one for 0. It forks the allowlist writer (allowlist_writer.h), so call it before
 * the process is confined, and before it holds a secret or a listener. */
struct console *console_open(const struct server_settings *settings, uint16_t port, struct error *error);
/* Starts to serve, and puts the port beyond the reach of any rule. */
void console_attach(struct console *console, struct server *server);
/* Call it after the server has run, and before server_close(). It ends the server's connections, so that
 * open pages get the final figures. */
void console_close(struct console *console);

/* http://127.0.0.1:PORT */
const char *console_origin(const struct console *console);
/* The sign-in URL. It holds the token, so it must not be shown where the box can see or write. */
const char *console_url(const struct console *console);
/* One that signs in only once, and so is safe on a command line, which other users can read. */
const char *console_ticket_url(const struct console *console);
/* Lets pages of this one origin frame the slim bar, and returns the bar's URL, which holds the token too. */
const char *console_embed(struct console *console, const char *origin);
