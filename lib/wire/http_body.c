#include "lib/wire/http_body.h"

enum { CHUNK_LINE_LIMIT = 4096 };

static bool read_framing(const struct http_head *head, struct http_body *body, struct error *error)
{
    const struct cursor *length = http_head_find(head, "content-length");
    const struct cursor *coding = http_head_find(head, "transfer-encoding");

    if (http_head_count(head, "content-length") + http_head_count(head, "transfer-encoding") > 1)
        return fail(error, "the head has more than one Content-Length or Transfer-Encoding");
    if (coding) {
        *body = (struct http_body){FRAMING_CHUNKED, BODY_CHUNK_SIZE};
        return (cursor_equals_any_case(*coding, "chunked") && !head->is_version_1_0)
            || fail(error, "the only Transfer-Encoding accepted is chunked, in HTTP/1.1");
    }
    if (length) {
        *body = (struct http_body){0};
        if (!cursor_to_number(*length, 10, INT64_MAX, &body->left))
            return fail(error, "Content-Length is not a number");
        body->next = body->left ? BODY_DATA : BODY_ENDED;
    }
    return true;
}

bool http_body_of_request(const struct http_head *request, struct http_body *body, struct error *error)
{
    *body = (struct http_body){0};
    return read_framing(request, body, error);
}

bool http_body_of_response(const struct http_head *response, bool answers_head_request,
                           struct http_body *body, struct error *error)
{
    unsigned status = response->status;

    *body = (struct http_body){FRAMING_UNTIL_CLOSE, BODY_DATA, UINT64_MAX};
    if (!read_framing(response, body, error))
        return false;
    if (answers_head_request || status < 200 || status == 204 || status == 304)
        *body = (struct http_body){0};
    return true;
}

static bool is_line_byte(uint8_t byte)
{
    return (byte >= ' ' && byte != 0x7f) || byte == '\t';
}

static bool read_chunk_size(struct http_body *body, struct cursor line)
{
    if (!cursor_to_number(cursor_take_while(&line, byte_is_hex_digit), 16, INT64_MAX, &body->left))
        return false;
    body->next = body->left ? BODY_DATA : BODY_TRAILERS;
    if (body->next == BODY_TRAILERS)
        body->left = HTTP_HEAD_LIMIT;
    return cursor_is_empty(&line) || cursor_starts_with(line, ";");
}

static bool read_line(struct http_body *body, struct cursor line)
{
    if (body->next == BODY_CHUNK_SIZE)
        return read_chunk_size(body, line);
    if (cursor_is_empty(&line)) {
        body->next = body->next == BODY_CHUNK_END ? BODY_CHUNK_SIZE : BODY_ENDED;
        return true;
    }
    if (body->next == BODY_CHUNK_END || line.size > body->left)
        return false;
    body->left -= line.size;
    return cursor_contains(line, ":");
}

bool http_body_take(struct http_body *body, struct cursor *input, struct cursor *content, struct error *error)
{
    *content = (struct cursor){0};
    while (body->next != BODY_DATA && body->next != BODY_ENDED) {
        struct cursor rest = *input, line = cursor_take_while(&rest, is_line_byte);
        bool fits = line.size <= CHUNK_LINE_LIMIT;

        if (fits && (cursor_is_empty(&rest) || cursor_equals(rest, "\r")))
            return true;
        if (!fits || !cursor_skip(&rest, "\r\n") || !read_line(body, line))
            return fail(error, "a chunk of the body is malformed");
        *input = rest;
    }
    if (body->next == BODY_DATA) {
        *content = cursor_take_at_most(input, body->left);
        body->left -= content->size;
        if (body->left == 0)
            body->next = body->framing == FRAMING_CHUNKED ? BODY_CHUNK_END : BODY_ENDED;
    }
    return true;
}

bool http_body_has_ended(const struct http_body *body)
{
    return body->next == BODY_ENDED;
}
