/* A header that is taken has its fixed part, and ends within the packet. */
#include <stdlib.h>

#include "lib/wire/ipv4.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    struct cursor packet = {(const char *)data, size};
    struct address address;

    if (ipv4_take_header(&packet, &address) && (size < packet.size + 20 || !address_is_ipv4(&address)))
        abort();
    return 0;
}
