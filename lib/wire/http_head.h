/* The head of an HTTP/1.x message, RFC 9112, with none of the leniency that lets two readers disagree. */
#pragma once

#include "lib/base/cursor.h"
#include "lib/base/error.h"
#include "lib/wire/parse.h"

enum { HTTP_HEAD_LIMIT = 64 * 1024, HTTP_HEADER_LIMIT = 128, HTTP_ADDED_HEADER_LIMIT = 8 };

struct http_header {
    struct cursor name, value;
};

/* The cursors point into the parsed bytes, or to whatever http_head_set() was given. */
struct http_head {
    size_t size; /* on the wire, with the blank line */
    bool is_version_1_0;
    struct cursor method, target; /* of a request */
    unsigned status;              /* of a response */
    struct cursor reason;
    size_t count;
    struct http_header headers[HTTP_HEADER_LIMIT + HTTP_ADDED_HEADER_LIMIT];
};

/* `error` is set for PARSE_MALFORMED and PARSE_TOO_LARGE, and never quotes the input. */
enum parse_result http_parse_request(struct cursor input, struct http_head *head, struct error *error);
enum parse_result http_parse_response(struct cursor input, struct http_head *head, struct error *error);

/* The first header of that name, or NULL. */
const struct cursor *http_head_find(const struct http_head *head, const char *name);
size_t http_head_count(const struct http_head *head, const char *name);
/* Whether a comma-separated header, such as Connection, holds the token. */
bool http_head_lists(const struct http_head *head, const char *name, struct cursor token);

void http_head_remove(struct http_head *head, const char *name);
void http_head_remove_if(struct http_head *head, bool (*is_unwanted)(struct cursor name));
/* Replaces every header of that name. Both arguments must outlive the head. */
void http_head_set(struct http_head *head, const char *name, struct cursor value);
