#pragma once

/* A Mac's does not declare it. */
#define environ glibc_environ
#include_next <unistd.h>
#undef environ

#define _CS_DARWIN_USER_TEMP_DIR 65537
#define SYNC_VOLUME_FULLSYNC 0x01
#define SYNC_VOLUME_WAIT 0x02

int sync_volume_np(const char *path, int flags);
