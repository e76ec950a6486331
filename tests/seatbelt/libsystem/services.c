/* Mach services and sysctls. Linux has neither, so each call asks the stand-in's kernel for its verdict. */
#include <errno.h>
#include <fcntl.h>
#include <mach/mach.h>
#include <stdio.h>
#include <sys/prctl.h>
#include <sys/sysctl.h>
#include <unistd.h>

#include "lib/base/cursor.h"
#include "tests/seatbelt/protocol.h"

enum { SOME_PORT = 0x103, BOOTSTRAP_NOT_PRIVILEGED = 1100, BOOTSTRAP_UNKNOWN_SERVICE = 1102 };

mach_port_t bootstrap_port = SOME_PORT;

static bool is_allowed(enum question question, const char *name, pid_t pid)
{
    return prctl(question, name, (unsigned long)pid, 0UL, 0UL) == 0 || errno != EPERM;
}

static char offered[128];

kern_return_t bootstrap_check_in(mach_port_t launchd, const char *name, mach_port_t *service)
{
    if (!is_allowed(QUESTION_MACH_REGISTER, name, 0))
        return BOOTSTRAP_NOT_PRIVILEGED;
    snprintf(offered, sizeof offered, "%s", name);
    *service = SOME_PORT;
    return KERN_SUCCESS;
}

/* Every service of Apple's is taken to be running. */
kern_return_t bootstrap_look_up(mach_port_t launchd, const char *name, mach_port_t *service)
{
    if (!is_allowed(QUESTION_MACH_LOOKUP, name, 0))
        return BOOTSTRAP_NOT_PRIVILEGED;
    if (!cursor_starts_with(cursor_of(name), "com.apple.") && !cursor_equals(cursor_of(name), offered))
        return BOOTSTRAP_UNKNOWN_SERVICE;
    *service = SOME_PORT;
    return KERN_SUCCESS;
}

mach_port_t mach_task_self(void)
{
    return SOME_PORT;
}

kern_return_t mach_port_deallocate(mach_port_t task, mach_port_t port)
{
    return KERN_SUCCESS;
}

static size_t read_process(int pid, const char *part, char *bytes, size_t room)
{
    char path[64];

    snprintf(path, sizeof path, UNJUDGED_PROC "/%d/%s", pid, part);

    int fd = open(path, O_RDONLY | O_CLOEXEC);
    if (fd < 0)
        return 0;

    ssize_t size = read(fd, bytes, room);
    close(fd);
    return size > 0 ? (size_t)size : 0;
}

/* Gives the verdict, and no value. */
int sysctlbyname(const char *name, void *value, size_t *size, void *new_value, size_t new_size)
{
    return is_allowed(QUESTION_SYSCTL_READ, name, 0) ? 0 : -1;
}

/* KERN_PROC_PID as above; and KERN_PROCARGS2, without the count and the program's path that come first on a
 * Mac. */
int sysctl(int *name, unsigned length, void *value, size_t *size, void *new_value, size_t new_size)
{
    if (length == 4 && name[0] == CTL_KERN && name[1] == KERN_PROC && name[2] == KERN_PROC_PID) {
        char text[64];

        snprintf(text, sizeof text, "kern.proc.pid.%d", name[3]);
        return sysctlbyname(text, value, size, new_value, new_size);
    }
    if (length != 3 || name[0] != CTL_KERN || name[1] != KERN_PROCARGS2 || !value) {
        errno = ENOENT;
        return -1;
    }
    if (!is_allowed(QUESTION_PROCESS_ARGUMENTS, "kern.procargs2", name[2]))
        return -1;

    size_t used = read_process(name[2], "cmdline", value, *size);
    *size = used + read_process(name[2], "environ", (char *)value + used, *size - used);
    return 0;
}
