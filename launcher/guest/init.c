#include "launcher/guest/init.h"

#include <arpa/inet.h>
#include <errno.h>
#include <fcntl.h>
#include <stdlib.h>
#include <string.h>
#include <sys/select.h>
#include <sys/socket.h>
#include <sys/un.h>
#include <sys/wait.h>
#include <unistd.h>

#include "launcher/guest/backend.h"
#include "launcher/guest/command.h"
#include "launcher/guest/supervisor.h"
#include "lib/base/clock.h"
#include "lib/ipc/message.h"
#include "lib/process/process.h"

enum { LINGER_MS = 5000, LINGER_POLL_MS = 10 };

static bool reaches_port(uint16_t port)
{
    struct sockaddr_in canary = {.sin_family = AF_INET, .sin_port = htons(port)};
    int fd = socket(AF_INET, SOCK_STREAM, 0);

    canary.sin_addr.s_addr = htonl(INADDR_LOOPBACK);

    /* In an empty network, a socket can be given the very port that it dials, and so reach itself. */
    struct sockaddr_in own = {0};
    bool reached = fd >= 0 && connect(fd, (struct sockaddr *)&canary, sizeof canary) == 0
        && !(getsockname(fd, (struct sockaddr *)&own, &(socklen_t){sizeof own}) == 0
             && own.sin_port == canary.sin_port);
    descriptor_close(&fd);
    return reached;
}

static bool canaries_are_safe(const char *file, uint16_t port, struct error *error)
{
    if (open(file, O_RDONLY | O_CLOEXEC) >= 0)
        return fail(error, "the box is not safe to use: it can read %s, which is outside it", file);
    return !reaches_port(port) || fail(error, "the box is not safe to use: it can reach a port outside it");
}

static void read_rules(const struct message *check, struct guest_rules *rules)
{
    struct strings rights = {0};

    rules->shared_sockets = json_string(check->body, "shared_sockets");
    message_texts(check, "sockets", &rules->sockets);
    message_texts(check, "writable", &rules->writable);
    message_texts(check, "anchors", &rules->anchors);
    message_texts(check, "git_folders", &rules->git.folders);
    message_texts(check, "git_frozen", &rules->git.frozen);
    message_texts(check, "git_settings", &rules->git.settings);
    message_texts(check, "git_trees", &rules->git.trees);
    message_texts(check, "git_mediated", &rules->git.mediated);
    message_texts(check, "rights", &rights);
    for (size_t i = 0; i < rights.count; i++) {
        char *path;
        unsigned allowed = (unsigned)strtoul(rights.items[i], &path, 10);

        rights_add(&rules->rights, path, allowed, RIGHTS_ALL & ~allowed, NULL);
    }
    strings_free(&rights);
}

/* Made in the box, a socket is in the box's reach on every platform. */
static bool open_socket(const char *path, int *fd, struct error *error)
{
    struct sockaddr_un place = {.sun_family = AF_UNIX};

    if (!path)
        return true;
    strncpy(place.sun_path, path, sizeof place.sun_path - 1);
    *fd = socket(AF_UNIX, SOCK_STREAM, 0);
    return (*fd >= 0 && fcntl(*fd, F_SETFD, FD_CLOEXEC) == 0
            && bind(*fd, (struct sockaddr *)&place, sizeof place) == 0 && listen(*fd, SOMAXCONN) == 0)
        || fail_errno(error, "cannot listen at %s", place.sun_path);
}

/* Closes the descriptor, which may be -1. */
static bool hand_over(int channel, enum message_type type, int fd)
{
    bool is_sent = MESSAGE_SEND(channel, type, with_fd(fd));

    descriptor_close(&fd);
    return is_sent;
}

/* `*listener` must stay open until the launcher has it. */
static bool check_box(int channel, int *listener)
{
    static struct guest_rules rules;
    struct message check = message_receive(channel, LAUNCHER_TO_INIT);
    struct error error;
    int network = -1;

    if (check.type != MESSAGE_CHECK || dup2(check.fd, STDERR_FILENO) < 0)
        return false;
    close(check.fd);
    read_rules(&check, &rules);

    bool holds = canaries_are_safe(json_string(check.body, "canary_file"),
                                   (uint16_t)json_count(check.body, "canary_port"), &error)
        && (!guest_backend.confine || guest_backend.confine(&rules, &network, &error))
        && open_socket(json_string(check.body, "socket"), listener, &error);
    if (!holds) {
        message_send_outcome(channel, false, &error);
        return false;
    }
    return hand_over(channel, MESSAGE_READY, network)
        && hand_over(channel, MESSAGE_EXIT_WATCH,
                     guest_backend.open_exit_watch ? guest_backend.open_exit_watch() : -1)
        && (*listener < 0 || MESSAGE_SEND(channel, MESSAGE_SOCKET, with_fd(*listener)));
}

/* Whether the signal, which is blocked, has come to this process too. */
static bool take_pending(int number)
{
    sigset_t signals;

    if (sigpending(&signals) != 0 || sigismember(&signals, number) != 1)
        return false;
    sigemptyset(&signals);
    sigaddset(&signals, number);
    return sigwait(&signals, &number) == 0;
}

/* Linux gives the launcher's process group no number inside the box, and a shell that starts in it cannot
 * hand the terminal back. So where the run is a whole job, the command gets a group of its own. */
static bool gets_terminal(const cJSON *message)
{
    return getpid() == 1 && json_flag(message, "has_terminal");
}

static pid_t start_command(const struct message *start)
{
    bool leads_group = gets_terminal(start->body);
    pid_t pid = fork();

    if (pid == 0 && leads_group && setpgid(0, 0) == 0)
        tcsetpgrp(STDIN_FILENO, getpid());
    if (pid == 0)
        command_exec(start);

    /* The command did not get the signals that came before it. */
    for (int number = 1; number < NSIG; number++)
        if (number != SIGCHLD)
            take_pending(number);
    return pid;
}

/* A signal from the terminal goes to the whole process group, and must not arrive twice. */
static void pass_signal(pid_t command, const cJSON *message)
{
    int number = (int)json_count(message, "number");
    bool is_for_group = take_pending(number), has_own_group = getpgid(command) == command;

    if (number == SIGCONT && has_own_group && gets_terminal(message))
        tcsetpgrp(STDIN_FILENO, command);
    if (has_own_group && (is_for_group || number == SIGCONT))
        kill(-command, number);
    else if (!is_for_group)
        kill(command, number);
}

/* Until the last has ended, the time is up, or the launcher speaks. On macOS orphans are not ours. */
static void await_orphans(int channel)
{
    uint64_t deadline = clock_ms() + LINGER_MS;

    for (pid_t pid; (pid = waitpid(-1, NULL, WNOHANG)) >= 0 && clock_ms() < deadline;)
        if (!pid && descriptor_is_ready(channel, LINGER_POLL_MS))
            return;
}

/* Reaps orphans too. True once the command has ended. */
static bool report_changes(int channel, pid_t command, bool lingers)
{
    int status;

    for (pid_t pid; (pid = waitpid(-1, &status, WNOHANG | WUNTRACED)) > 0;) {
        if (pid != command)
            continue;
        if (WIFSTOPPED(status)) {
            MESSAGE_SEND(channel, MESSAGE_STOPPED, with_count("number", WSTOPSIG(status)));
            continue;
        }
        if (lingers)
            await_orphans(channel);
        command_report_end(channel, status);
        return true;
    }
    return false;
}

static void supervise(int channel, pid_t command, bool lingers)
{
    sigset_t while_waiting;

    command_await_children(&while_waiting);
    while (!report_changes(channel, command, lingers)) {
        fd_set readable;

        FD_ZERO(&readable);
        FD_SET(channel, &readable);
        if (pselect(channel + 1, &readable, NULL, NULL, NULL, &while_waiting) <= 0)
            continue;

        struct message message = message_receive(channel, LAUNCHER_TO_INIT);
        if (message.type != MESSAGE_SIGNAL) {
            kill(command, SIGKILL);
            return;
        }
        pass_signal(command, message.body);
        lingers = false;
        message_free(&message);
    }
}

_Noreturn void init_run(const char *channel_number)
{
    uint64_t channel;
    int listener = -1;

    if (!cursor_to_number(cursor_of(channel_number), 10, FD_SETSIZE - 1, &channel)
        || fcntl((int)channel, F_SETFD, FD_CLOEXEC) != 0 || !check_box((int)channel, &listener))
        _exit(EXIT_NO_BOX);

    struct message start = message_receive((int)channel, LAUNCHER_TO_INIT);
    descriptor_close(&listener);
    if (start.type == MESSAGE_SERVE) {
        supervisor_serve((int)channel);
        _exit(EXIT_HOLDS);
    }

    pid_t command = start.type == MESSAGE_START ? start_command(&start) : -1;
    if (command > 0)
        supervise((int)channel, command, json_flag(start.body, "lingers"));
    _exit(command > 0 ? EXIT_HOLDS : EXIT_NO_BOX);
}
