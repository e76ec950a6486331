/* A second process that edits the allowlist for the console.
 *
 * Replacing a file takes the right to write its whole folder, where keys and other projects' rules lie too,
 * and which may be the user's home. The proxy parses hostile bytes and must not have that right. All that it
 * can ask of the allowlist writer is to add or remove one plain rule in one file, or to undo its last
 * removal. */
#pragma once

#include "lib/base/json.h"
#include "proxy/server/server.h"

struct allowlist_writer;

struct allowlist_writer_order {
    const char *action; /* allow, allow-private, allow-read-only, deny, trap, remove or undo */
    const char *pasted; /* as the user wrote it; or NULL, with */
    const char *target; /* HOST:PORT, as the box named it */
    const char *list;   /* these two are as in struct edit */
    uint64_t occurrence;
};

struct allowlist_writer *allowlist_writer_start(const struct server_settings *settings, struct error *error);
/* `on_done` gets {"notes":[…]} or {"failure":"…"}, once for each order that was placed. */
void allowlist_writer_watch(struct allowlist_writer *writer, struct event_base *loop,
                            void (*on_done)(void *owner, const cJSON *outcome), void *owner);
/* It works on one order at a time. */
bool allowlist_writer_is_busy(const struct allowlist_writer *writer);
MUST_CHECK bool allowlist_writer_place(struct allowlist_writer *writer,
                                       const struct allowlist_writer_order *order, struct error *error);
/* Waits for the process to end. NULL is fine. */
void allowlist_writer_free(struct allowlist_writer *writer);
