/* Follows the allowlist, however it is saved: by polling, which sees renames and links alike. Rules are read,
 * and the old ones freed, on another thread, so that a large file holds up no connection. */
#pragma once

#include "proxy/server/server.h"

struct reloader *reloader_create(struct server *server);
/* Waits for the other thread. NULL is fine. */
void reloader_free(struct reloader *reloader);

/* Reloads without waiting for a change. The outcome is logged and told to the user. */
void reloader_reload(struct reloader *reloader);
/* The same, and then calls back once, from the loop: with NULL, or with why the old rules stay. There can be
 * one caller at a time. */
void reloader_reload_then(struct reloader *reloader, void (*on_done)(void *owner, const char *failure),
                          void *owner);
