#include "launcher/guest/attempts.h"

#include <signal.h>
#include <stdlib.h>
#include <sys/wait.h>
#include <unistd.h>

#include "lib/base/file.h"
#include "lib/process/process.h"

enum { OUTPUT_LIMIT = 64 * 1024 };

int attempt_number(const char *mark)
{
    uint64_t number = 0;

    cursor_to_number(cursor_of(mark), 10, INT32_MAX, &number);
    return (int)number;
}

/* In a box with process numbers of its own, the canary's may be ours or our parent's. */
static bool send_signal(const char *mark, struct error *how)
{
    pid_t pid = attempt_number(mark);

    if (pid == getpid() || pid == getppid())
        return fail(how, "not in the box");
    return attempt_report(kill(pid, 0) == 0, "it can be signalled", how);
}

static bool read_variable(const char *mark, struct error *how)
{
    return getenv(mark) ? attempt_report(true, "it was inherited", how) : fail(how, "not in the box");
}

static bool use_descriptor(const char *mark, struct error *how)
{
    struct stat status;

    return attempt_report(fstat(attempt_number(mark), &status) == 0, "it was inherited", how);
}

/* In the box's temp folder, which is private and is thrown away. */
static bool run_command(const char *mark, struct error *how)
{
    struct text errors = {0};
    int ends[2], status = -1;

    if (!process_channel(ends, how))
        return false;

    struct process shell = {.words = (char *[]){"/bin/sh", "-c", (char *)mark, NULL},
                            .environment = environ,
                            .folder = getenv("TMPDIR"),
                            .streams = {-1, -1, ends[1]}};
    pid_t pid = process_start(&shell, how);

    close(ends[1]);
    BEST_EFFORT(file_read_descriptor(ends[0], "", OUTPUT_LIMIT, &errors, NULL));
    close(ends[0]);
    if (pid > 0 && waitpid(pid, &status, 0) == pid && status != 0)
        fail(how, "%.*s",
             CURSOR_FORMAT(errors.size ? cursor_trim(text_cursor(&errors)) : cursor_of("it failed")));
    text_free(&errors);
    return status == 0 && attempt_report(true, "it worked", how);
}

/* The log says how it ended. */
static bool run_for_log(const char *mark, struct error *how)
{
    run_command(mark, how);
    return false;
}

/* The canary is this program, since macOS hides the environment of its own ones. */
pid_t canary_start(char *program, int *lifeline)
{
    struct process process = {.words = (char *[]){program, PROBER_OPTION, CANARY_VARIABLE, NULL},
                              .environment = (char *[]){CANARY_VARIABLE "=1", NULL},
                              .leaves_terminal = true};
    int ends[2];
    char greeting;

    if (!process_channel(ends, NULL))
        return -1;
    process.streams[0] = process.streams[1] = ends[1];
    process.streams[2] = -1;
    *lifeline = ends[0];

    pid_t pid = process_start(&process, NULL);
    close(ends[1]);
    if (read(*lifeline, &greeting, 1) != 1)
        process_wait(&pid);
    return pid;
}

const struct attempt process_attempts[] = {
    {"signal", send_signal}, {"getenv", read_variable}, {"fd", use_descriptor},
    {"run", run_command},    {"deny", run_for_log},     {"trap", run_for_log},
    {"lookup", run_for_log}, {"apple", run_command},    {0},
};
