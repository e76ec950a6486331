/* The list comes from nettop, which Apple entitles to see every user's sockets. The kernel's own will not do:
 * from macOS 27 it holds only the caller's, and libproc shows only those of one user.
 *
 *     launchd.1,,
 *     tcp4 127.0.0.1:8021<->*:*,Listen,
 *     udp6 *.5353<->*.*,,
 */
#include "launcher/sandbox/macos/busy_ports.h"

#include <errno.h>
#include <sys/wait.h>
#include <unistd.h>

#include "lib/base/file.h"
#include "lib/process/process.h"

enum { LISTING_LIMIT = 64 << 20, TIME_LIMIT_S = 10 };

/* 0 if it ends with none. */
static uint64_t last_number(struct cursor text, uint64_t max)
{
    struct cursor digits = {0};
    uint64_t number;

    while (text.size) {
        cursor_take_while(&text, byte_is_not_digit);
        digits = cursor_take_while(&text, byte_is_digit);
    }
    return cursor_to_number(digits, 10, max, &number) ? number : 0;
}

/* Some releases put the time in a column before the process. */
static bool is_of_another_user(struct cursor line)
{
    struct cursor column = {0};

    while (cursor_take_item(&line, ',', &column) && cursor_contains(column, ":"))
        continue;

    pid_t pid = (pid_t)last_number(column, INT32_MAX);
    return pid == 1 || (pid && kill(pid, 0) != 0 && errno == EPERM);
}

/* A socket with no peer listens, or is about to. Returns whether the list shows more than this user's. */
static bool read_listing(struct cursor listing, struct port_set *busy)
{
    bool is_of_all = false;

    for (struct cursor line, own; cursor_take_item(&listing, '\n', &line);) {
        if (!cursor_take_until(&line, "<->", &own))
            is_of_all = is_of_all || is_of_another_user(line);
        else if (cursor_starts_with(line, "*"))
            (cursor_contains(own, "udp") ? busy->has_udp : busy->has)[last_number(own, UINT16_MAX)] = true;
    }
    return is_of_all;
}

static bool limit_time(const void *owner, struct descriptors *kept, struct error *error)
{
    alarm(TIME_LIMIT_S);
    return true;
}

bool busy_ports_find(struct port_set *busy, struct error *error)
{
    struct text listing = {0};
    int ends[2], status = -1;

    if (pipe(ends) != 0)
        return fail_errno(error, "cannot make a pipe");

    struct process nettop = {.words =
                                 (char *[]){"/usr/bin/nettop", "-L", "1", "-n", "-x", "-J", "state", NULL},
                             .environment = (char *[]){NULL},
                             .streams = {-1, ends[1], STDERR_FILENO},
                             .enter = limit_time};
    pid_t pid = process_start(&nettop, error);
    close(ends[1]);

    bool is_read = file_read_descriptor(ends[0], "nettop's list", LISTING_LIMIT, &listing, NULL);
    close(ends[0]);
    while (pid > 0 && waitpid(pid, &status, 0) < 0 && errno == EINTR)
        continue;
    is_read = is_read && status == 0 && read_listing(text_cursor(&listing), busy);
    text_free(&listing);
    return is_read || fail(error, "nettop did not list every user's ports; run without --local-servers");
}
