/* The stand-in's kernel: process 1 of the pretend Mac. It runs one command, and meanwhile serves every
 * sandbox that is asked for. As everyone's ancestor, it may read their memory. */
#include <pthread.h>
#include <stdio.h>
#include <sys/socket.h>
#include <sys/stat.h>
#include <sys/un.h>
#include <sys/wait.h>
#include <unistd.h>

#include "lib/base/memory.h"
#include "tests/seatbelt/kernel/sandbox.h"
#include "tests/seatbelt/kernel/system_log.h"
#include "tests/seatbelt/protocol.h"

static void start_thread(void *(*body)(void *), void *argument)
{
    pthread_t thread;

    if (pthread_create(&thread, NULL, body, argument) != 0 || pthread_detach(thread) != 0)
        abort();
}

static void *accept_sandboxes(void *listener)
{
    for (;;) {
        int *connection = allocate(sizeof *connection);

        *connection = accept4(*(int *)listener, NULL, NULL, SOCK_CLOEXEC);
        if (*connection < 0)
            abort();
        start_thread(sandbox_serve, connection);
    }
    return NULL;
}

/* Reaps orphans too, as launchd does. */
static int await_command(pid_t command)
{
    int status = 0;

    while (wait(&status) != command)
        continue;
    return WIFEXITED(status) ? WEXITSTATUS(status) : 128 + WTERMSIG(status);
}

int main(int count, char **words)
{
    struct sockaddr_un place = {AF_UNIX, KERNEL_SOCKET};
    int listener = socket(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0);

    if (count < 2 || getpid() != 1) {
        fputs("Usage: tests/seatbelt/mac.sh COMMAND...\n", stderr);
        return EXIT_BAD_INPUT;
    }
    if (listener < 0 || bind(listener, (struct sockaddr *)&place, sizeof place) != 0
        || chmod(KERNEL_SOCKET, 0666) != 0 || listen(listener, SOMAXCONN) != 0 || !system_log_open()) {
        perror("the stand-in's kernel cannot start");
        return EXIT_BAD_INPUT;
    }

    pid_t command = fork();
    if (command <= 0) {
        if (command == 0)
            execvp(words[1], words + 1);
        perror(words[1]);
        return 127;
    }
    start_thread(accept_sandboxes, &listener);
    _exit(await_command(command));
}
