#include "lib/wire/websocket.h"

enum {
    FINAL = 0x80,
    EXTENSIONS = 0x70,
    OPCODE = 0x0f,
    MASKED = 0x80,
    SIZE_IN_16_BITS = 126,
    SIZE_IN_64_BITS = 127
};

static size_t size_width(uint8_t size_code)
{
    return size_code == SIZE_IN_64_BITS ? 8 : size_code == SIZE_IN_16_BITS ? 2 : 0;
}

enum parse_result websocket_take_frame(struct cursor *input, struct websocket_frame *frame)
{
    struct cursor rest = *input;
    uint8_t flags, size_code;
    uint64_t size;

    if (!cursor_take_u8(&rest, &flags) || !cursor_take_u8(&rest, &size_code)
        || !cursor_take_number(&rest, size_width(size_code), &size))
        return PARSE_INCOMPLETE;
    if ((flags & EXTENSIONS) || (size_code & MASKED)
        || ((flags & OPCODE) >= WEBSOCKET_FIRST_CONTROL && size_width(size_code)))
        return PARSE_MALFORMED;
    *frame =
        (struct websocket_frame){flags & FINAL, flags & OPCODE, size_width(size_code) ? size : size_code};
    *input = rest;
    return PARSE_DONE;
}

void websocket_add_frame(struct text *output, struct websocket_frame frame)
{
    uint8_t size_code = frame.size < SIZE_IN_16_BITS ? frame.size
        : frame.size <= UINT16_MAX                   ? SIZE_IN_16_BITS
                                                     : SIZE_IN_64_BITS;
    uint8_t header[10] = {(frame.is_final ? FINAL : 0) | frame.opcode, size_code};
    size_t width = size_width(size_code);

    for (size_t i = 0; i < width; i++)
        header[2 + i] = frame.size >> 8 * (width - 1 - i);
    text_add_bytes(output, (struct cursor){(const char *)header, 2 + width});
}
