#include "lib/wire/ipv4.h"

#include <string.h>

enum { IPV4_DESTINATION = 16 };

bool ipv4_take_header(struct cursor *packet, struct address *address)
{
    struct cursor peek = *packet, header, before, destination;
    uint8_t first;

    if (!cursor_take_u8(&peek, &first) || !cursor_take(packet, (first & 0x0f) * 4, &header)
        || !cursor_take(&header, IPV4_DESTINATION, &before) || !cursor_take(&header, 4, &destination))
        return false;
    *address = (struct address){{[10] = 0xff, 0xff}};
    memcpy(address->bytes + sizeof address->bytes - destination.size, destination.data, destination.size);
    return true;
}
