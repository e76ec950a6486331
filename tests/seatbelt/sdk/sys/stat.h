#pragma once
#include_next <sys/stat.h>

/* The product defines the reverse of these three, and a macro does not expand within itself. */
#define st_atimespec st_atim
#define st_mtimespec st_mtim
#define st_ctimespec st_ctim
/* Linux leaves it 0: no file here has flags. */
#define st_flags __glibc_reserved[0]

#define UF_IMMUTABLE 0x02
#define UF_APPEND 0x04
