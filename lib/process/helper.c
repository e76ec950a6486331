#include "lib/process/helper.h"

#include <fcntl.h>
#include <string.h>
#include <unistd.h>

#include "lib/base/memory.h"

static void wipe_variables(void)
{
    for (char **variable = environ; *variable; variable++)
        if (!cursor_starts_with(cursor_of(*variable), "PATH="))
            wipe(*variable, strlen(*variable));
}

static void isolate(int channel)
{
    int nowhere = open("/dev/null", O_RDWR);

    for (int fd = 0; fd <= STDERR_FILENO; fd++)
        if (dup2(nowhere, fd) < 0)
            _exit(EXIT_NO_BOX);
    fcntl(channel, F_SETFD, FD_CLOEXEC);
}

static _Noreturn void become_helper(const struct helper_task *task, int channel)
{
    struct descriptors kept = {0};
    struct error error;

    if (!task->keeps_terminal)
        setsid();
    if (task->is_isolated)
        isolate(channel);
    descriptors_add(&kept, channel);
    for (size_t i = 0; i < task->kept.count; i++)
        descriptors_add(&kept, task->kept.items[i]);
    process_close_others(&kept);
    if (task->confinement && !confinement_enforce(task->confinement, &error)) {
        fail_within(&error, "a helper process cannot confine itself");
        message_send_outcome(channel, false, &error);
        _exit(EXIT_HOLDS);
    }
    /* Not before: the confinement's home may be getenv()'s own string. */
    if (task->confinement && !task->keeps_variables)
        wipe_variables();
    task->run(task->owner, channel);
    _exit(EXIT_HOLDS);
}

bool helper_start(struct helper *helper, const struct helper_task *task, struct error *error)
{
    int ends[2];

    *helper = (struct helper){0};
    if (!process_channel(ends, error))
        return false;

    pid_t pid = fork();
    if (pid == 0)
        become_helper(task, ends[1]);

    bool has_started = pid > 0 || fail_errno(error, "cannot start a process");
    close(ends[1]);
    if (has_started)
        *helper = (struct helper){pid, ends[0]};
    else
        close(ends[0]);
    return has_started;
}

void helper_end(struct helper *helper)
{
    if (helper->pid)
        descriptor_close(&helper->channel);
    process_wait(&helper->pid);
}

bool helper_ask(const struct helper_task *task, enum route route, enum message_type type,
                struct message *answer, struct error *error)
{
    struct helper helper;

    if (answer)
        *answer = (struct message){.fd = -1};
    if (!helper_start(&helper, task, error))
        return false;

    bool has_answered = message_expect(helper.channel, route, type, answer, HELPER_HAS_GONE, error);
    helper_end(&helper);
    return has_answered;
}
