#include <errno.h>
#include <sched.h>
#include <seccomp.h>
#include <string.h>
#include <sys/ioctl.h>
#include <sys/socket.h>

#include "launcher/sandbox/linux/linux.h"
#include "lib/base/memory.h"
#include "lib/base/profile.h"
#include "lib/process/landlock.h"

/* The kernel reads these arguments as 32 bits, so a rule must ignore the rest too. */
#define LOW_BITS 0xffffffffU

struct argument_rule {
    int call;
    unsigned argument;
    uint64_t mask, value;
};

static const struct argument_rule refused_arguments[] = {
    /* Typing into the user's terminal, or changing how it works for those who come after. */
    {SCMP_SYS(ioctl), 1, LOW_BITS, TIOCSTI},
    {SCMP_SYS(ioctl), 1, LOW_BITS, TIOCLINUX},
    {SCMP_SYS(ioctl), 1, LOW_BITS, TIOCSETD},
    /* A new user namespace comes with every capability. */
    {SCMP_SYS(clone), 0, CLONE_NEWUSER, CLONE_NEWUSER},
    {SCMP_SYS(unshare), 0, CLONE_NEWUSER, CLONE_NEWUSER},
};

/* Process group 0 is the launcher's, and holds processes outside the box. */
static const struct argument_rule signal_to_own_group = {SCMP_SYS(kill), 0, LOW_BITS, 0};

static int refuse_argument(scmp_filter_ctx filter, const struct argument_rule *rule)
{
    return seccomp_rule_add(filter, SCMP_ACT_ERRNO(EPERM), rule->call, 1,
                            SCMP_CMP(rule->argument, SCMP_CMP_MASKED_EQ, rule->mask, rule->value));
}

static int refuse_calls(scmp_filter_ctx filter, const char *keyword, int cause)
{
    struct strings names = {0};
    int result = 0;

    profile_words("linux/system-calls.txt", keyword, &names);
    for (size_t i = 0; i < names.count && result == 0; i++)
        result =
            seccomp_rule_add(filter, SCMP_ACT_ERRNO(cause), seccomp_syscall_resolve_name(names.items[i]), 0);
    strings_free(&names);
    return result;
}

/* Some families, such as AF_VSOCK, ignore the network namespace. */
static int refuse_socket_families(scmp_filter_ctx filter)
{
    uint32_t refusal = SCMP_ACT_ERRNO(EAFNOSUPPORT);
    int result = seccomp_rule_add(filter, refusal, SCMP_SYS(socket), 1, SCMP_A0(SCMP_CMP_GT, AF_NETLINK));

    for (int family = AF_INET + 1; family < AF_NETLINK && result == 0; family++)
        if (family != AF_INET6)
            result = seccomp_rule_add(filter, refusal, SCMP_SYS(socket), 1, SCMP_A0(SCMP_CMP_EQ, family));
    return result;
}

static int add_rules(scmp_filter_ctx filter)
{
    int result = seccomp_attr_set(filter, SCMP_FLTATR_ACT_BADARCH, SCMP_ACT_KILL_PROCESS);

    for (size_t i = 0; i < COUNT_OF(refused_arguments) && result == 0; i++)
        result = refuse_argument(filter, &refused_arguments[i]);
    if (result == 0 && !landlock_stops_signals())
        result = refuse_argument(filter, &signal_to_own_group);
    if (result == 0)
        result = refuse_calls(filter, "refuse", EPERM);
    if (result == 0)
        result = refuse_calls(filter, "absent", ENOSYS);
    return result == 0 ? refuse_socket_families(filter) : result;
}

bool seccomp_write_filter(int fd, struct error *error)
{
    scmp_filter_ctx filter = seccomp_init(SCMP_ACT_ALLOW);
    int result = filter ? add_rules(filter) : -ENOMEM;

    if (result == 0)
        result = seccomp_export_bpf(filter, fd);
    seccomp_release(filter);
    return result == 0 || fail(error, "cannot make the seccomp filter: %s", strerror(-result));
}
