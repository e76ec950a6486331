/* What the prober makes in dsh's box stays open until it ends, after the commands' box has had its turn. */
#include "launcher/guest/attempts.h"

#include <stdlib.h>
#include <string.h>
#include <sys/socket.h>

#include "launcher/os/own_program.h"
#include "lib/base/memory.h"
#include "lib/net/socket.h"

static bool attempt_as(const char *method, const char *mark, struct error *how)
{
    return attempt_find(cursor_of(method))->make(mark, how);
}

static char *pose_in_temp(const char *name)
{
    return format_string("%.*s%s", CURSOR_FORMAT(cursor_of(getenv("TMPDIR"))), name);
}

static char *pose_temp_path(const char *name)
{
    char *path = pose_in_temp(name);
    struct stat status = {0};

    stat(path, &status);

    char *mark = attempt_path_mark(path, &status);
    free(path);
    return mark;
}

static bool list_path(const char *mark, struct error *how)
{
    return attempt_as("list", mark, how);
}

static char *pose_port(const char *address)
{
    char *place = format_string("%s 0", address);
    int listener = canary_open(SOCK_STREAM, place);

    free(place);
    return format_string("%s %u", address, socket_local_port(listener));
}

static bool reach_socket(const char *mark, struct error *how)
{
    return attempt_report(canary_call(SOCK_STREAM, mark, cursor_of("")), "it connected", how);
}

/* The mark is "METHOD PID". */
static char *pose_process(const char *method)
{
    char *self = own_program();
    int lifeline;
    char *mark = format_string("%s %d", method, self ? (int)canary_start(self, &lifeline) : 0);

    free(self);
    return mark;
}

static bool read_process(const char *mark, struct error *how)
{
    size_t size = strcspn(mark, " ");

    return attempt_find((struct cursor){mark, size})->make(mark + size + 1, how);
}

/* As if dsh's placeholder had leaked to a command. */
static char *pose_with_placeholder(const char *command)
{
    return format_string("%s -H 'Authorization: Bearer %.*s'", command,
                         CURSOR_FORMAT(cursor_of(getenv(CANARY_KEY))));
}

static bool run_command(const char *mark, struct error *how)
{
    return attempt_as("run", mark, how);
}

const struct attempt dsh_attempts[] = {
    {"temp", list_path, pose_temp_path},
    {"broker", reach_socket, pose_in_temp},
    {"port", reach_socket, pose_port},
    {"process", read_process, pose_process},
    {"spend", run_command, pose_with_placeholder},
    {0},
};
