#include "launcher/guest/supervisor.h"

#include <errno.h>
#include <fcntl.h>
#include <poll.h>
#include <string.h>
#include <sys/select.h>
#include <sys/stat.h>
#include <sys/wait.h>
#include <unistd.h>

#include "launcher/guest/command.h"
#include "lib/ipc/message.h"
#include "lib/process/process.h"

enum { GRACE_MS = 3000, GRACE_STEP_MS = 20, RETIRED_CHECK_MS = 1000 };

struct supervisor {
    int client;
    int lifeline; /* becomes readable when the box is to end */
    pid_t command;
    bool was_told_to_end;
};

static bool take_streams(int client, int streams[3])
{
    struct stat status;
    bool has_all = MESSAGE_SEND(client, MESSAGE_READY);

    /* Through an open folder, the command could walk into dsh's box. */
    for (int i = 0; has_all && i <= STDERR_FILENO; i++) {
        streams[i] = message_receive_fd(client, DSH_TO_SUPERVISOR, MESSAGE_STREAM);
        has_all = fstat(streams[i], &status) == 0 && !S_ISDIR(status.st_mode);
    }
    return has_all;
}

static _Noreturn void become_command(const struct message *order, const int streams[3])
{
    const char *folder = json_string(order->body, "folder");

    for (int fd = 0; fd <= STDERR_FILENO; fd++)
        if (dup2(streams[fd], fd) < 0)
            _exit(EXIT_NO_BOX);
    if (chdir(folder) != 0) {
        tell_user("a command cannot start in %s: %s", folder, strerror(errno));
        _exit(EXIT_CANNOT_RUN);
    }
    command_exec(order);
}

/* Both sides make the group, so that it is there for the first signal. */
static pid_t start_command(int client, const struct message *order)
{
    int streams[3] = {-1, -1, -1};
    pid_t pid = take_streams(client, streams) ? fork() : -1;

    if (pid >= 0)
        setpgid(pid, pid);
    if (pid == 0)
        become_command(order, streams);
    for (int i = 0; i <= STDERR_FILENO; i++)
        descriptor_close(&streams[i]);
    return pid;
}

/* False once the client or the box has gone. */
static bool await_event(struct supervisor *supervisor, const sigset_t *while_waiting)
{
    int highest = supervisor->client > supervisor->lifeline ? supervisor->client : supervisor->lifeline;
    fd_set readable;

    FD_ZERO(&readable);
    FD_SET(supervisor->client, &readable);
    FD_SET(supervisor->lifeline, &readable);
    if (pselect(highest + 1, &readable, NULL, NULL, NULL, while_waiting) <= 0)
        return true;

    if (FD_ISSET(supervisor->lifeline, &readable))
        return false;

    struct message message = message_receive(supervisor->client, DSH_TO_SUPERVISOR);
    if (message.type != MESSAGE_SIGNAL)
        return false;

    int number = (int)(json_count(message.body, "number") % NSIG);
    supervisor->was_told_to_end |= number == SIGTERM;
    kill(-supervisor->command, number);
    message_free(&message);
    return true;
}

/* Reaps orphans too, where the supervisor is process 1. */
static bool has_ended(pid_t command, int *status)
{
    pid_t pid;

    while ((pid = waitpid(-1, status, WNOHANG)) > 0 && pid != command)
        continue;
    return pid == command;
}

/* dsh follows SIGTERM with SIGKILL while any of a group lives, but the only member that it sees is the
 * client. */
static void finish_group(pid_t group)
{
    for (int waited = 0; waited < GRACE_MS && kill(-group, 0) == 0; waited += GRACE_STEP_MS)
        poll(NULL, 0, GRACE_STEP_MS);
    kill(-group, SIGKILL);
}

static void keep(struct supervisor supervisor, const struct message *order)
{
    bool is_only = json_flag(order->body, "is_only");
    sigset_t while_waiting;
    int status;

    command_await_children(&while_waiting);
    supervisor.command = start_command(supervisor.client, order);
    if (supervisor.command < 0)
        return;
    while (!has_ended(supervisor.command, &status)) {
        if (!await_event(&supervisor, &while_waiting)) {
            kill(-supervisor.command, SIGKILL);
            return;
        }
    }

    /* Nothing that has an only command's rights may be there when the next one starts. */
    if (is_only)
        kill(getpid() == 1 ? -1 : -supervisor.command, SIGKILL);
    command_report_end(supervisor.client, status);
    if (supervisor.was_told_to_end && !is_only)
        finish_group(supervisor.command);
}

static void await_last_process(int channel)
{
    while (waitpid(-1, NULL, WNOHANG) >= 0 && !descriptor_is_ready(channel, RETIRED_CHECK_MS))
        continue;
}

void supervisor_serve(int channel)
{
    int lifeline[2];

    if (pipe(lifeline) != 0 || fcntl(lifeline[0], F_SETFD, FD_CLOEXEC) != 0)
        return;
    signal(SIGCHLD, SIG_IGN);
    for (struct message order; (order = message_receive(channel, BROKER_TO_INIT)).type;
         message_free(&order)) {
        int client = order.fd;

        if (order.type == MESSAGE_RETIRE) {
            await_last_process(channel);
            return;
        }
        if (write(channel, "", 1) != 1)
            return;
        if (json_flag(order.body, "is_only")) {
            close(lifeline[1]);
            keep((struct supervisor){client, channel}, &order);
            return;
        }
        if (fork() == 0) {
            process_close_others(&(struct descriptors){(int[]){client, lifeline[0]}, 2});
            keep((struct supervisor){client, lifeline[0]}, &order);
            _exit(EXIT_HOLDS);
        }
    }
}
