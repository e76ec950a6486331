/* The addresses that a Linux box's name server hands out. The launcher makes listeners on them, and the proxy
 * serves those. */
#pragma once

#include "lib/policy/address.h"

enum { CAPTURE_ADDRESS_COUNT = 16 };

/* From 198.18.0.0/15, which no real host has. */
static inline struct address capture_address(size_t index)
{
    return (struct address){{[10] = 0xff, 0xff, 198, 18, 0, (uint8_t)(index + 1)}};
}
