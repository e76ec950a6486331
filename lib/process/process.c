#include "lib/process/process.h"

#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <poll.h>
#include <stdio.h>
#include <string.h>
#include <sys/socket.h>
#include <sys/wait.h>
#include <unistd.h>

#include "lib/base/file.h"
#include "lib/base/memory.h"

int descriptors_add(struct descriptors *descriptors, int fd)
{
    if (fd >= 0) {
        descriptors->items = grow_array(descriptors->items, descriptors->count, sizeof fd);
        descriptors->items[descriptors->count++] = fd;
    }
    return fd;
}

void descriptors_close(struct descriptors *descriptors)
{
    for (size_t i = 0; i < descriptors->count; i++)
        close(descriptors->items[i]);
    free(descriptors->items);
    *descriptors = (struct descriptors){0};
}

void descriptor_close(int *fd)
{
    if (*fd >= 0)
        close(*fd);
    *fd = -1;
}

bool descriptor_is_ready(int fd, int ms)
{
    return poll(&(struct pollfd){fd, POLLIN}, 1, ms) > 0;
}

void descriptor_await(int fd)
{
    while (fd >= 0 && !descriptor_is_ready(fd, -1) && errno == EINTR)
        continue;
}

static bool is_kept(const struct descriptors *kept, int fd)
{
    for (size_t i = 0; i < kept->count; i++)
        if (kept->items[i] == fd)
            return true;
    return fd <= STDERR_FILENO;
}

void process_close_others(const struct descriptors *kept)
{
    struct strings names = {0};
    uint64_t fd;

    folder_list("/dev/fd", &names);
    if (!names.count) {
        tell_user("cannot list /dev/fd, so open files might leak into the box; is /proc mounted?");
        _exit(EXIT_NO_BOX);
    }
    for (size_t i = 0; i < names.count; i++)
        if (cursor_to_number(cursor_of(names.items[i]), 10, INT_MAX, &fd) && !is_kept(kept, (int)fd))
            close((int)fd);
    strings_free(&names);
}

static bool become(const struct process *process)
{
    struct descriptors kept = {0};
    struct error error;
    sigset_t none;

    sigemptyset(&none);
    if (process->leaves_terminal)
        setsid();
    sigprocmask(SIG_SETMASK, process->blocked ? process->blocked : &none, NULL);
    for (int fd = 0; fd <= STDERR_FILENO; fd++)
        if (dup2(process->streams[fd] < 0 ? open("/dev/null", O_RDWR) : process->streams[fd], fd) < 0)
            return false;
    for (size_t i = 0; i < process->kept.count; i++)
        descriptors_add(&kept, process->kept.items[i]);
    if (process->enter && !process->enter(process->owner, &kept, &error)) {
        dprintf(STDERR_FILENO, "%s\n", error.text); /* the parent puts it in a message of its own */
        _exit(127);
    }
    process_close_others(&kept);
    for (size_t i = 0; i < kept.count; i++)
        fcntl(kept.items[i], F_SETFD, 0);
    return (!process->folder || chdir(process->folder) == 0)
        && execve(process->words[0], process->words, process->environment) == 0;
}

pid_t process_start(const struct process *process, struct error *error)
{
    pid_t pid = fork();

    if (pid < 0)
        fail_errno(error, "cannot start %s", process->words[0]);
    if (pid == 0 && !become(process)) {
        tell_user("cannot start %s: %s", process->words[0], strerror(errno));
        _exit(127);
    }
    return pid;
}

void process_wait(pid_t *pid)
{
    while (*pid > 0 && waitpid(*pid, NULL, 0) < 0 && errno == EINTR)
        continue;
    *pid = 0;
}

bool process_channel(int ends[2], struct error *error)
{
    return socketpair(AF_UNIX, SOCK_STREAM, 0, ends) == 0 || fail_errno(error, "cannot make a socket pair");
}
