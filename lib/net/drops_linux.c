#include <linux/sock_diag.h>
#include <sys/socket.h>

#include "lib/net/drops.h"

uint64_t drops_count(int fd)
{
    uint32_t facts[SK_MEMINFO_VARS] = {0};

    getsockopt(fd, SOL_SOCKET, SO_MEMINFO, facts, &(socklen_t){sizeof facts});
    return facts[SK_MEMINFO_DROPS];
}
