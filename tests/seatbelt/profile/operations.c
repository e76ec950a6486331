#include "tests/seatbelt/profile/operations.h"

#include <string.h>

#include "lib/base/memory.h"

const struct operation operations[] = {
    {"default", NULL},
    {"file-map-executable", NULL},
    {"iokit-get-properties", NULL},
    {"nvram*", NULL},
    {"process-info*", NULL},
    {"appleevent-send", "default"},
    {"file*", "default"},
    {"iokit-open", "default"},
    {"ipc-posix*", "default"},
    {"lsopen", "default"},
    {"mach-lookup", "default"},
    {"mach-register", "default"},
    {"network*", "default"},
    {"process*", "default"},
    {"pseudo-tty", "default"},
    {"signal", "default"},
    {"sysctl*", "default"},
    {"system-fcntl", "default"},
    {"system-socket", "default"},
    {"user-preference-read", "default"},
    {"file-ioctl", "file*"},
    {"file-link", "file*"},
    {"file-read*", "file*"},
    {"file-write*", "file*"},
    {"file-read-data", "file-read*"},
    {"file-read-metadata", "file-read*"},
    {"file-read-xattr", "file-read*"},
    {"file-write-create", "file-write*"},
    {"file-write-data", "file-write*"},
    {"file-write-flags", "file-write*"},
    {"file-write-mode", "file-write*"},
    {"file-write-owner", "file-write*"},
    {"file-write-times", "file-write*"},
    {"file-write-unlink", "file-write*"},
    {"file-write-xattr", "file-write*"},
    {"ipc-posix-sem*", "ipc-posix*"},
    {"ipc-posix-shm*", "ipc-posix*"},
    {"ipc-posix-shm-read*", "ipc-posix-shm*"},
    {"ipc-posix-shm-write*", "ipc-posix-shm*"},
    {"ipc-posix-shm-read-data", "ipc-posix-shm-read*"},
    {"ipc-posix-shm-write-create", "ipc-posix-shm-write*"},
    {"ipc-posix-shm-write-data", "ipc-posix-shm-write*"},
    {"ipc-posix-shm-write-unlink", "ipc-posix-shm-write*"},
    {"network-inbound", "network*"},
    {"network-outbound", "network*"},
    {"network-bind", "network-inbound"},
    {"process-exec*", "process*"},
    {"process-fork", "process*"},
    {"process-info-pidinfo", "process-info*"},
    {"sysctl-read", "sysctl*"},
    {"sysctl-write", "sysctl*"},
};

const size_t operation_count = COUNT_OF(operations);

/* Older names, which Apple's compiler still takes. */
static const struct {
    const char *alias, *name;
} aliases[] = {
    {"ipc-posix-sem", "ipc-posix-sem*"},
    {"ipc-posix-shm", "ipc-posix-shm*"},
    {"process-exec", "process-exec*"},
};

const struct operation *operation_find(const char *name)
{
    if (!name)
        return NULL;
    for (size_t i = 0; i < operation_count; i++)
        if (strcmp(operations[i].name, name) == 0)
            return &operations[i];
    for (size_t i = 0; i < COUNT_OF(aliases); i++)
        if (strcmp(aliases[i].alias, name) == 0)
            return operation_find(aliases[i].name);
    return NULL;
}
