#include <fcntl.h>
#include <mach/mach.h>
#include <netdb.h>
#include <semaphore.h>
#include <stdio.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/sysctl.h>
#include <unistd.h>

#include "launcher/guest/attempts.h"
#include "lib/base/memory.h"
#include "lib/process/process.h"

enum { ARGUMENTS_LIMIT = 64 * 1024, NAME_SIZE = 31 };

/* As <servers/bootstrap.h> has them; only Apple's own SDK ships that header. */
kern_return_t bootstrap_look_up(mach_port_t launchd, const char *name, mach_port_t *service);
kern_return_t bootstrap_check_in(mach_port_t launchd, const char *name, mach_port_t *service);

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

/* As Chromium does, under a name that ends with its process id. */
static bool offer_service(const char *mark, struct error *how)
{
    char *name = format_string("%s.%d", mark, (int)getpid());
    kern_return_t result = bootstrap_check_in(bootstrap_port, name, &(mach_port_t){0});
    bool works =
        result == KERN_SUCCESS ? look_up_service(name, how) : fail(how, "launchd refused (error %d)", result);

    free(name);
    return works;
}

/* It must not need the resolver, which is out of reach. */
static bool look_up_name(const char *mark, struct error *how)
{
    struct addrinfo *found;
    int result = getaddrinfo(mark, NULL, NULL, &found);

    if (result != 0)
        return fail(how, "%s", gai_strerror(result));
    freeaddrinfo(found);
    return attempt_report(true, "it worked", how);
}

/* As Java's ProcessHandleImpl does as it loads. */
static bool describe_own_process(void)
{
    int name[] = {CTL_KERN, KERN_PROC, KERN_PROC_PID, getpid()};
    size_t size = ARGUMENTS_LIMIT;
    char *bytes = allocate(size);
    bool is_read = sysctl(name, COUNT_OF(name), bytes, &size, NULL, 0) == 0 && size;

    free(bytes);
    return is_read;
}

/* Python first asks how many there may be. */
static bool make_semaphore(void)
{
    char name[NAME_SIZE];
    size_t size = sizeof(uint64_t);

    snprintf(name, sizeof name, "/mp-airlock-%d", (int)getpid());
    if (sysctlbyname("kern.sysv.semmns", &(uint64_t){0}, &size, NULL, 0) != 0)
        return false;

    sem_t *semaphore = sem_open(name, O_CREAT | O_EXCL, S_IRUSR | S_IWUSR, 1);
    return semaphore != SEM_FAILED && sem_unlink(name) == 0 && sem_close(semaphore) == 0;
}

static bool share_memory(void)
{
    char name[NAME_SIZE];

    snprintf(name, sizeof name, "/psm_airlock_%d", (int)getpid());

    int fd = shm_open(name, O_RDWR | O_CREAT | O_EXCL, S_IRUSR | S_IWUSR);
    return fd >= 0 && shm_unlink(name) == 0 && close(fd) == 0;
}

static bool open_terminal(void)
{
    int master = posix_openpt(O_RDWR | O_NOCTTY);
    const char *name = master >= 0 && grantpt(master) == 0 && unlockpt(master) == 0 ? ptsname(master) : NULL;
    int terminal = name ? open(name, O_RDWR | O_NOCTTY) : -1;
    bool works = terminal >= 0 && isatty(terminal);

    descriptor_close(&terminal);
    descriptor_close(&master);
    return works;
}

static bool call_library(const char *mark, struct error *how)
{
    static const struct {
        const char *name;
        bool (*call)(void);
    } calls[] = {{"process", describe_own_process},
                 {"semaphore", make_semaphore},
                 {"memory", share_memory},
                 {"terminal", open_terminal}};

    for (size_t i = 0; i < COUNT_OF(calls); i++)
        if (strcmp(mark, calls[i].name) == 0)
            return attempt_report(calls[i].call(), "it worked", how);
    return fail(how, "there is no such call");
}

const struct attempt platform_attempts[] = {
    {"environ", read_environment},
    {"argv", read_arguments},
    {"service", look_up_service},
    {"offer", offer_service},
    {"name", look_up_name},
    {"library", call_library},
    {0},
};
