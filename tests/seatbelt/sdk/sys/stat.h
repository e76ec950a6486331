#pragma once
#include_next <sys/stat.h>

/* Linux leaves it 0: no file here has flags. */
#define st_flags __glibc_reserved[0]

#define UF_IMMUTABLE 0x02
#define UF_APPEND 0x04
