#pragma once

/* Both the type and the function, since glibc has its own of each. */
#define statfs macos_statfs

struct statfs {
    char f_fstypename[16];
};

int statfs(const char *path, struct statfs *disk);
