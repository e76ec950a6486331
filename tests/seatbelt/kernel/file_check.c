#include "tests/seatbelt/kernel/file_check.h"

#include <stdio.h>

#include "lib/base/cursor.h"
#include "tests/seatbelt/protocol.h"

/* The loader's links to /usr, and those that are plain devices on a Mac. */
static const char *const linux_links[] = {"/lib",        "/lib64",   "/dev/fd",  "/dev/stdin", "/dev/stdout",
                                          "/dev/stderr", "/dev/pts", "/dev/shm", "/proc",      NULL};

struct translation {
    struct request request;
    char name[NAME_MAX + 16];
};

/* Linux programs read in /proc what a Mac's get from calls, of which process-info guards those on others. */
static bool translate_process(const struct call *call, struct cursor rest, struct request *request)
{
    uint64_t pid;

    if (!cursor_to_number(cursor_take_while(&rest, byte_is_digit), 10, INT_MAX, &pid))
        return false;
    *request = (struct request){"process-info-pidinfo", .targets = call_targets(call, (pid_t)pid)};
    return request->targets && !(request->targets & TARGET_SELF);
}

static void translate_shared_memory(struct cursor name, struct translation *to)
{
    bool is_semaphore = cursor_skip(&name, "sem.");
    bool reads = cursor_starts_with(cursor_of(to->request.operation), "file-read");

    snprintf(to->name, sizeof to->name, "/%.*s", CURSOR_FORMAT(name));
    to->request = (struct request){is_semaphore ? "ipc-posix-sem*"
                                       : reads  ? "ipc-posix-shm-read-data"
                                                : "ipc-posix-shm-write-data",
                                   .name = to->name};
}

/* False if there is nothing to ask. */
static bool translate(const struct call *call, const char *operation, const struct file *file,
                      struct translation *to)
{
    struct cursor rest = cursor_of(file->path);
    uint64_t number;

    to->request = (struct request){operation, file->path, .file_type = file->mode & S_IFMT};
    if (file->is_in_dev_fd) {
        snprintf(to->name, sizeof to->name, "/dev/fd/%d", file->descriptor);
        to->request.path = to->name;
        return true;
    }
    if (!rest.size || cursor_matches_any(rest, cursor_equals, linux_links) || cursor_ends_with(rest, ".gcda"))
        return false;
    if (cursor_skip(&rest, "/proc/"))
        return translate_process(call, rest, &to->request);
    if (cursor_skip(&rest, "/dev/shm/")) {
        translate_shared_memory(rest, to);
    } else if (cursor_equals(rest, "/dev/pts/ptmx")) {
        to->request.path = "/dev/ptmx";
    } else if (cursor_skip(&rest, "/dev/pts/") && cursor_to_number(rest, 10, INT_MAX, &number)) {
        snprintf(to->name, sizeof to->name, "/dev/ttys%03d", (int)number);
        to->request.path = to->name;
        if (strings_contain(&call->sandbox->terminals, file->path))
            to->request.extension = "com.apple.sandbox.pty";
    }
    return !cursor_starts_with(cursor_of(file->path), UNJUDGED_PROC);
}

int file_check(const struct call *call, const char *operation, const struct file *file)
{
    struct translation to;

    return translate(call, operation, file, &to) ? call_check(call, &to.request) : CALL_PROCEEDS;
}

int file_check_ioctl(const struct call *call, const struct file *file, uint32_t command)
{
    struct translation to;

    if (!translate(call, "file-ioctl", file, &to))
        return CALL_PROCEEDS;
    to.request.number = command;
    return call_check(call, &to.request);
}

bool file_is_allowed(const struct call *call, const char *operation, const struct file *file)
{
    struct translation to;

    return !translate(call, operation, file, &to) || call_is_allowed(call, &to.request);
}
