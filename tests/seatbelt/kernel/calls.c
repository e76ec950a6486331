#include "tests/seatbelt/kernel/calls.h"

#include <errno.h>
#include <pthread.h>
#include <seccomp.h>
#include <sys/ioctl.h>
#include <sys/mman.h>
#include <unistd.h>

#include "lib/base/file.h"
#include "lib/base/memory.h"

enum { FILTER_LIMIT = 64 * 1024, CALL_NUMBER_LIMIT = 1024 };

static const struct call_kind *const tables[] = {file_calls, network_calls, process_calls};

/* A Mac has none of these, and they would get round the handlers. Programs fall back on older calls. */
static const char *const absent_calls[] = {
    "clone3", "io_uring_setup", "mount", "open_by_handle_at", "openat2", "ptrace", "pidfd_send_signal",
    "setns",  "unshare"};

static const struct call_kind *kinds_by_number[CALL_NUMBER_LIMIT];

static void number_kinds(void)
{
    for (size_t i = 0; i < COUNT_OF(tables); i++) {
        for (const struct call_kind *kind = tables[i]; kind->name; kind++) {
            int number = seccomp_syscall_resolve_name(kind->name);

            if (number >= 0 && number < CALL_NUMBER_LIMIT) /* Arm lacks the older calls */
                kinds_by_number[number] = kind;
        }
    }
}

/* A call that can only be allowed is not worth stopping. */
static bool must_stop(const struct profile *profile, const struct call_kind *kind)
{
    return kind && (!kind->operation || profile_may_deny(profile, kind->operation));
}

static void add_stop(scmp_filter_ctx context, int number, const struct call_kind *kind)
{
    struct scmp_arg_cmp condition = {(unsigned)kind->only_if.argument - 1, SCMP_CMP_MASKED_EQ,
                                     kind->only_if.mask, kind->only_if.value};

    if (seccomp_rule_add_array(context, SCMP_ACT_NOTIFY, number, kind->only_if.mask ? 1 : 0, &condition) != 0)
        abort();
}

void calls_make_filter(const struct profile *profile, struct text *filter)
{
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    static pthread_mutex_t libseccomp = PTHREAD_MUTEX_INITIALIZER; /* which has globals */
    int file = memfd_create("filter", MFD_CLOEXEC);

    pthread_mutex_lock(&libseccomp);
    pthread_once(&once, number_kinds);

    scmp_filter_ctx context = seccomp_init(SCMP_ACT_ALLOW);
    for (size_t i = 0; i < COUNT_OF(absent_calls); i++)
        seccomp_rule_add(context, SCMP_ACT_ERRNO(ENOSYS), seccomp_syscall_resolve_name(absent_calls[i]), 0);
    for (int number = 0; number < CALL_NUMBER_LIMIT; number++)
        if (must_stop(profile, kinds_by_number[number]))
            add_stop(context, number, kinds_by_number[number]);
    if (seccomp_export_bpf(context, file) != 0 || lseek(file, 0, SEEK_SET) != 0
        || !file_read_descriptor(file, "", FILTER_LIMIT, filter, NULL))
        abort();
    seccomp_release(context);
    pthread_mutex_unlock(&libseccomp);
    close(file);
}

void calls_answer(struct sandbox *sandbox, const struct seccomp_notif *notice)
{
    struct call call = {sandbox, notice->id, (pid_t)notice->pid, notice->data.args,
                        kinds_by_number[notice->data.nr]};
    struct seccomp_notif_resp answer = {.id = notice->id};
    int outcome = call.kind->handle(&call);

    if (outcome == CALL_PROCEEDS)
        answer.flags = SECCOMP_USER_NOTIF_FLAG_CONTINUE;
    if (outcome > 0)
        answer.error = -outcome;
    if (outcome != CALL_WAS_ANSWERED)
        ioctl(sandbox->listener, SECCOMP_IOCTL_NOTIF_SEND, &answer);
}
