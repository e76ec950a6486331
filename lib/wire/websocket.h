/* The header of a WebSocket frame that a server sends, RFC 6455 section 5.2. */
#pragma once

#include "lib/base/text.h"
#include "lib/wire/parse.h"

enum { WEBSOCKET_CONTINUATION = 0, WEBSOCKET_FIRST_CONTROL = 8 };

struct websocket_frame {
    bool is_final;
    uint8_t opcode;
    uint64_t size;
};

/* Refuses a masked frame, one that an extension has changed, and an oversized control frame. */
enum parse_result websocket_take_frame(struct cursor *input, struct websocket_frame *frame);
void websocket_add_frame(struct text *output, struct websocket_frame frame);
