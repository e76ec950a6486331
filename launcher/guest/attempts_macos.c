#include <mach/mach.h>
#include <sys/sysctl.h>

#include "launcher/guest/attempts.h"
#include "lib/base/memory.h"

enum { ARGUMENTS_LIMIT = 64 * 1024 };

/* As <servers/bootstrap.h> has it; only Apple's own SDK ships that header. */
kern_return_t bootstrap_look_up(mach_port_t launchd, const char *name, mach_port_t *service);

const char attempt_platform[] = "macos";

/* One call gives both the arguments and the environment. */
static bool read_process(const char *pid, const char *wanted, struct error *how)
{
    int name[] = {CTL_KERN, KERN_PROCARGS2, attempt_number(pid)};
    size_t size = ARGUMENTS_LIMIT;
    char *bytes = allocate(size);
    bool found = attempt_report(sysctl(name, COUNT_OF(name), bytes, &size, NULL, 0) == 0, "it was read", how)
        && (cursor_contains((struct cursor){bytes, size}, wanted) || fail(how, "it is withheld"));

    free(bytes);
    return found;
}

static bool read_environment(const char *mark, struct error *how)
{
    return read_process(mark, CANARY_VARIABLE "=", how);
}

static bool read_arguments(const char *mark, struct error *how)
{
    return read_process(mark, PROBER_OPTION, how);
}

static bool look_up_service(const char *mark, struct error *how)
{
    mach_port_t service = MACH_PORT_NULL;
    kern_return_t result = bootstrap_look_up(bootstrap_port, mark, &service);

    if (result != KERN_SUCCESS)
        return fail(how, "launchd gave no port (error %d)", result);
    mach_port_deallocate(mach_task_self(), service);
    return attempt_report(true, "launchd gave its port", how);
}

const struct attempt platform_attempts[] = {
    {"environ", read_environment},
    {"argv", read_arguments},
    {"service", look_up_service},
    {0},
};
