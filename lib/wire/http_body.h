/* Where the body of an HTTP/1.1 message ends, RFC 9112 sections 6 and 7. */
#pragma once

#include "lib/wire/http_head.h"

enum http_framing { FRAMING_LENGTH, FRAMING_CHUNKED, FRAMING_UNTIL_CLOSE };

/* The zero value is a body that has ended. */
struct http_body {
    enum http_framing framing;
    enum { BODY_ENDED, BODY_DATA, BODY_CHUNK_SIZE, BODY_CHUNK_END, BODY_TRAILERS } next;
    uint64_t left; /* of the data, or of the room for trailers */
};

/* These fail wherever a message could be framed in two ways. */
MUST_CHECK bool http_body_of_request(const struct http_head *request, struct http_body *body,
                                     struct error *error);
MUST_CHECK bool http_body_of_response(const struct http_head *response, bool answers_head_request,
                                      struct http_body *body, struct error *error);

/* Takes the next piece of content from `input`, with any framing before it. `content` is empty when more
 * input is needed or the body has ended. Trailers are dropped. */
MUST_CHECK bool http_body_take(struct http_body *body, struct cursor *input, struct cursor *content,
                               struct error *error);
bool http_body_has_ended(const struct http_body *body);
