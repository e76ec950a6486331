#include "lib/net/drops.h"

/* A Mac's box hands the proxy no socket that takes packets. */
uint64_t drops_count(int fd)
{
    return 0;
}
