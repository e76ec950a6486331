/* Writes a message out again, so that the next hop sees our framing and never the sender's. */
#pragma once

#include "lib/base/text.h"
#include "lib/net/stream.h"
#include "lib/wire/http_head.h"

/* Whether the sender will close after this message. */
bool message_closes(const struct http_head *head);
/* The timeout in its Keep-Alive header, or 0. */
unsigned message_keep_alive_seconds(const struct http_head *head);
bool message_upgrades_to_websocket(const struct http_head *head);
/* Removes the headers that are about one connection, RFC 9110 section 7.6.1, but for the framing. */
void message_remove_hop_headers(struct http_head *head);
void message_add_websocket_upgrade(struct http_head *head);

/* The whole head, as HTTP/1.1. The text grows once, so wiping it leaves no copy. */
void message_add_head(struct text *output, const struct http_head *head);
void message_write_content(struct stream *stream, struct cursor content, bool is_chunked, bool is_last);
