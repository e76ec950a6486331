#include "proxy/http/message.h"

#include <stdio.h>

static const char *const hop_headers[] = {
    "connection", "keep-alive", "proxy-connection", "proxy-authorization", "proxy-authenticate",
    "te",         "trailer",    "upgrade",          "http2-settings",      NULL};

/* Naming these in Connection must not remove them, or the next hop would read another message than we did. */
static const char *const essential_headers[] = {"host", "content-length", "transfer-encoding",
                                                "content-encoding", NULL};

bool message_closes(const struct http_head *head)
{
    return head->is_version_1_0 || http_head_lists(head, "connection", cursor_of("close"));
}

unsigned message_keep_alive_seconds(const struct http_head *head)
{
    const struct cursor *header = http_head_find(head, "keep-alive");
    struct cursor rest = header ? *header : cursor_of(""), before;
    uint64_t seconds;

    return cursor_take_until(&rest, "timeout=", &before)
            && cursor_to_number(cursor_take_while(&rest, byte_is_digit), 10, UINT16_MAX, &seconds)
        ? (unsigned)seconds
        : 0;
}

bool message_upgrades_to_websocket(const struct http_head *head)
{
    return http_head_lists(head, "upgrade", cursor_of("websocket"))
        && http_head_lists(head, "connection", cursor_of("upgrade"));
}

void message_remove_hop_headers(struct http_head *head)
{
    bool is_kept[HTTP_HEADER_LIMIT + HTTP_ADDED_HEADER_LIMIT];
    size_t kept = 0;

    for (size_t i = 0; i < head->count; i++) {
        struct cursor name = head->headers[i].name;

        is_kept[i] = cursor_is_among(name, essential_headers)
            || !(cursor_is_among(name, hop_headers) || http_head_lists(head, "connection", name));
    }
    for (size_t i = 0; i < head->count; i++)
        if (is_kept[i])
            head->headers[kept++] = head->headers[i];
    head->count = kept;
}

void message_add_websocket_upgrade(struct http_head *head)
{
    http_head_set(head, "Connection", cursor_of("Upgrade"));
    http_head_set(head, "Upgrade", cursor_of("websocket"));
}

void message_add_head(struct text *output, const struct http_head *head)
{
    size_t size = head->method.size + head->target.size + head->reason.size + sizeof "HTTP/1.1 200 \r\n\r\n";

    for (size_t i = 0; i < head->count; i++)
        size += head->headers[i].name.size + head->headers[i].value.size + sizeof ": \r\n";
    text_reserve(output, size);
    if (head->status)
        text_printf(output, "HTTP/1.1 %u %.*s\r\n", head->status, CURSOR_FORMAT(head->reason));
    else
        text_printf(output, "%.*s %.*s HTTP/1.1\r\n", CURSOR_FORMAT(head->method),
                    CURSOR_FORMAT(head->target));
    for (size_t i = 0; i < head->count; i++) {
        text_add_bytes(output, head->headers[i].name);
        text_add(output, ": ");
        text_add_bytes(output, head->headers[i].value);
        text_add(output, "\r\n");
    }
    text_add(output, "\r\n");
}

void message_write_content(struct stream *stream, struct cursor content, bool is_chunked, bool is_last)
{
    char size_line[sizeof "0123456789abcdef\r\n"];

    if (is_chunked && content.size) {
        snprintf(size_line, sizeof size_line, "%zx\r\n", content.size);
        stream_write(stream, cursor_of(size_line));
    }
    stream_write(stream, content);
    if (is_chunked && content.size)
        stream_write(stream, cursor_of("\r\n"));
    if (is_chunked && is_last)
        stream_write(stream, cursor_of("0\r\n\r\n"));
}
