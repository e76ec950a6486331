#include "tests/seatbelt/kernel/process.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/syscall.h>
#include <sys/uio.h>
#include <unistd.h>

#include "lib/base/file.h"

enum { STATUS_LIMIT = 64 * 1024 };

/* Adds what follows a label in /proc/ID/status. */
static void add_status(pid_t thread, const char *label, struct text *value)
{
    char path[64];
    struct text status = {0};
    struct cursor before, line;

    snprintf(path, sizeof path, "/proc/%d/status", thread);

    struct cursor rest = file_read(path, STATUS_LIMIT, &status, NULL) ? text_cursor(&status) : cursor_of("");
    if (cursor_take_until(&rest, label, &before) && cursor_take_until(&rest, "\n", &line))
        text_add_bytes(value, line);
    text_free(&status);
}

pid_t process_of(pid_t thread)
{
    struct text digits = {0};
    uint64_t pid = 0;

    add_status(thread, "\nTgid:\t", &digits);
    cursor_to_number(text_cursor(&digits), 10, INT32_MAX, &pid);
    text_free(&digits);
    return (pid_t)pid;
}

void process_add_name(pid_t thread, struct text *text)
{
    add_status(process_of(thread), "Name:\t", text);
}

int process_copy_descriptor(pid_t thread, int fd)
{
    int process = (int)syscall(SYS_pidfd_open, process_of(thread), 0);

    if (process < 0)
        return -1;

    int copy = (int)syscall(SYS_pidfd_getfd, process, fd, 0);
    close(process);
    return copy;
}

/* It stops short at the end of what is mapped. */
static ssize_t read_some(pid_t thread, uint64_t address, void *bytes, size_t size)
{
    struct iovec ours = {bytes, size}, theirs = {(void *)(uintptr_t)address, size};

    return process_vm_readv(thread, &ours, 1, &theirs, 1, 0);
}

bool process_read(pid_t thread, uint64_t address, void *bytes, size_t size)
{
    return read_some(thread, address, bytes, size) == (ssize_t)size;
}

bool process_read_string(pid_t thread, uint64_t address, char *string, size_t size)
{
    ssize_t got = read_some(thread, address, string, size);

    return got > 0 && memchr(string, '\0', (size_t)got);
}
