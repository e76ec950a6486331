#include "launcher/guest/command.h"

#include <errno.h>
#include <string.h>
#include <sys/wait.h>
#include <unistd.h>

#include "launcher/guest/backend.h"
#include "launcher/os/signals.h"
#include "lib/process/process.h"

/* Such as `rm .git/index.lock`. Trapping every command would slow all work on files. */
static bool may_write_git_folder(const struct strings *command)
{
    for (size_t i = 0; i < command->count; i++)
        if (strstr(command->items[i], ".git/") || strstr(command->items[i], "git-lfs"))
            return true;
    return false;
}

_Noreturn void command_exec(const struct message *order)
{
    struct strings command = {0}, environment = {0};
    sigset_t none;

    message_texts(order, "command", &command);
    message_texts(order, "environment", &environment);
    if (!command.count)
        _exit(EXIT_NO_BOX);
    sigemptyset(&none);
    sigprocmask(SIG_SETMASK, &none, NULL);
    if (guest_backend.act_as_git && may_write_git_folder(&command))
        guest_backend.act_as_git();
    environ = environment.items;
    execvp(command.items[0], command.items);

    bool is_missing = errno == ENOENT;
    tell_user("cannot run %s: %s%s", command.items[0], strerror(errno),
              is_missing ? "; if it lies outside the box, show its folder with --read" : "");
    _exit(is_missing ? EXIT_NOT_FOUND : EXIT_CANNOT_RUN);
}

static void interrupt_wait(int number)
{
}

void command_await_children(sigset_t *while_waiting)
{
    sigset_t child;

    signals_for_command(while_waiting);
    sigemptyset(&child);
    sigaddset(&child, SIGCHLD);
    sigprocmask(SIG_BLOCK, &child, NULL);
    sigaction(SIGCHLD, &(struct sigaction){.sa_handler = interrupt_wait}, NULL);
}

void command_report_end(int channel, int status)
{
    MESSAGE_SEND(channel, MESSAGE_ENDED, with_count("status", WIFEXITED(status) ? WEXITSTATUS(status) : 0),
                 with_count("number", WIFEXITED(status) ? 0 : WTERMSIG(status)));
}
