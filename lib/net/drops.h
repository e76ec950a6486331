#pragma once

#include <stdint.h>

/* How many packets the kernel has thrown away because this socket's queue was full. */
uint64_t drops_count(int fd);
