/* One request of dsh's for the preset search-results: a search, whose reply names pages, or the fetch of such
 * a page, which may redirect to another. NULL stands for any other request, and is fine in each call. */
#pragma once

#include "lib/wire/http_head.h"
#include "proxy/session/session.h"

enum { SEARCH_REQUEST_LIMIT = 8 * 1024, SEARCH_VALUE_LIMIT = 32, SEARCH_REPLY_LIMIT = 2 << 20 };

struct research;

/* NULL unless it is dsh's, and goes to the search service's path. */
struct research *research_begin_search(const struct session *session, struct http_head *request,
                                       struct cursor resource);
/* NULL unless it is a GET with no body for a page that may still be fetched. Otherwise the head and
 * `*resource` become the proxy's own, with nothing of the client's left in them. They are valid until the
 * end. */
struct research *research_begin_fetch(struct session *session, struct http_head *request, bool is_https,
                                      struct cursor *resource);

void research_read_request(struct research *research, struct cursor content);
/* Makes a redirect's Location whole, so that the client asks for exactly what we expect. */
void research_read_response(struct research *research, struct http_head *response);
void research_read_reply(struct research *research, struct cursor content, bool is_last);
void research_end(struct research *research);
