/* What we learn of one request as it passes, and its `request` record. */
#pragma once

#include "proxy/http/forwarder.h"
#include "proxy/session/session.h"

/* Why a request is refused; no reason, no objection. */
struct objection {
    enum reason reason;
    struct cursor subject;
};

struct inspection;

/* The body is looked into if the session is trapped or there is a binding. */
struct inspection *inspection_begin(struct session *session, struct forwarder *forwarder,
                                    const struct http_head *request, struct cursor resource,
                                    const struct binding *binding);
void inspection_note_key(struct inspection *inspection, const char *name);

/* Refuses the request at the first field that may not pass. Returns whether more of the body would tell more.
 */
bool inspection_read(struct inspection *inspection, struct cursor content, bool is_last);
/* If so, nothing may be sent before inspection_read_whole(), which may change the body or refuse the request.
 */
bool inspection_needs_whole_body(const struct inspection *inspection);
void inspection_read_whole(struct inspection *inspection, struct text *body);
/* Logs the request under the session's verdict, and refuses it unless it is allowed and logged. */
void inspection_release(struct inspection *inspection);
void inspection_refuse(struct inspection *inspection, struct objection objection);
/* These count a model's tokens. */
void inspection_read_response(struct inspection *inspection, const struct http_head *response);
void inspection_read_reply(struct inspection *inspection, struct cursor content, bool is_last);
/* Logs a request that never got as far as its verdict. NULL is fine. */
void inspection_end(struct inspection *inspection);

/* A request's path without its query. */
struct cursor inspection_path_of(struct cursor resource);
