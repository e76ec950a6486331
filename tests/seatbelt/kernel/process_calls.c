/* The calls that make or signal a process, and libSystem's questions. */
#include <errno.h>
#include <limits.h>
#include <sched.h>
#include <signal.h>
#include <unistd.h>

#include "lib/base/file.h"
#include "tests/seatbelt/kernel/call.h"
#include "tests/seatbelt/kernel/process.h"
#include "tests/seatbelt/protocol.h"

enum { QUESTION_MASK = 0xFFFFFFF0 };

static int handle_fork(const struct call *call)
{
    return call_check(call, &(struct request){"process-fork"});
}

static int check_signal(const struct call *call, pid_t pid)
{
    unsigned targets = call_targets(call, pid);

    return targets ? call_check(call, &(struct request){"signal", .targets = targets}) : CALL_PROCEEDS;
}

/* Each member is judged by itself. Linux cannot leave one out, so if any is refused we signal the others. */
static int signal_group(const struct call *call, pid_t group, int number)
{
    struct strings names = {0};
    bool is_any_refused = false, is_any_allowed = false;
    uint64_t pid;

    folder_list("/proc", &names);
    for (int pass = 0; pass == 0 || (pass == 1 && is_any_refused); pass++) {
        for (size_t i = 0; i < names.count; i++) {
            if (!cursor_to_number(cursor_of(names.items[i]), 10, INT_MAX, &pid)
                || getpgid((pid_t)pid) != group)
                continue;

            struct request request = {"signal", .targets = call_targets(call, (pid_t)pid)};
            if (request.targets && !call_is_allowed(call, &request))
                is_any_refused = true;
            else if (pass == 1)
                is_any_allowed |= kill((pid_t)pid, number) == 0;
        }
    }
    strings_free(&names);
    return !is_any_refused ? CALL_PROCEEDS : is_any_allowed ? CALL_SUCCEEDED : EPERM;
}

static int handle_kill(const struct call *call)
{
    pid_t pid = (pid_t)call->arguments[0];

    if (pid > 0)
        return check_signal(call, pid);
    if (pid == -1)
        return EPERM; /* nothing that we run signals every process */
    return signal_group(call, pid ? -pid : getpgid(call->thread), (int)call->arguments[1]);
}

/* Either rule lets a process read another's arguments and environment. */
static int check_process_arguments(const struct call *call, const struct request *by_name)
{
    struct request by_target = {"process-info-pidinfo",
                                .targets = call_targets(call, (pid_t)call->arguments[2])};

    return call_is_allowed(call, by_name) ? CALL_PROCEEDS : call_check(call, &by_target);
}

static int handle_question(const struct call *call)
{
    enum question question = (enum question)call->arguments[0];
    char name[NAME_MAX];
    struct request request = {question == QUESTION_MACH_LOOKUP         ? "mach-lookup"
                                  : question == QUESTION_MACH_REGISTER ? "mach-register"
                                                                       : "sysctl-read",
                              .name = name};

    if (!process_read_string(call->thread, call->arguments[1], name, sizeof name))
        return EFAULT;
    return question == QUESTION_PROCESS_ARGUMENTS ? check_process_arguments(call, &request)
                                                  : call_check(call, &request);
}

const struct call_kind process_calls[] = {
    {"fork", handle_fork, "process-fork"},
    {"vfork", handle_fork, "process-fork"},
    {"clone", handle_fork, "process-fork", .only_if = {ARGUMENT(0), CLONE_THREAD, 0}},
    {"kill", handle_kill, "signal"},
    {"prctl", handle_question, NULL, .only_if = {ARGUMENT(0), QUESTION_MASK, QUESTION_MACH_LOOKUP}},
    {0},
};
