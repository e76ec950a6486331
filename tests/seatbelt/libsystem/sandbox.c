/* The process's side of protocol.h. */
#include "tests/seatbelt/libsystem/sandbox.h"

#include <errno.h>
#include <linux/filter.h>
#include <linux/seccomp.h>
#include <string.h>
#include <sys/prctl.h>
#include <sys/socket.h>
#include <sys/syscall.h>
#include <sys/un.h>
#include <unistd.h>

#include "lib/base/memory.h"
#include "lib/base/text.h"
#include "lib/ipc/frame.h"
#include "tests/seatbelt/protocol.h"

static bool compile(int kernel, const char *profile, const char *const parameters[], struct text *reply)
{
    struct sockaddr_un place = {AF_UNIX, KERNEL_SOCKET};
    struct text words = {0};

    text_add_bytes(&words, (struct cursor){profile, strlen(profile) + 1});
    for (; parameters && *parameters; parameters++)
        text_add_bytes(&words, (struct cursor){*parameters, strlen(*parameters) + 1});

    bool is_answered = connect(kernel, (struct sockaddr *)&place, sizeof place) == 0
        && frame_send(kernel, text_cursor(&words), -1) && frame_receive(kernel, reply, &(int){-1});
    text_free(&words);
    return is_answered;
}

/* To every thread. */
static bool apply(int kernel, uint64_t id, struct cursor filter)
{
    unsigned flags = SECCOMP_FILTER_FLAG_NEW_LISTENER | SECCOMP_FILTER_FLAG_TSYNC
        | SECCOMP_FILTER_FLAG_TSYNC_ESRCH | SECCOMP_FILTER_FLAG_WAIT_KILLABLE_RECV;
    struct sock_fprog program = {filter.size / sizeof(struct sock_filter), (struct sock_filter *)filter.data};
    char receipt;

    if (setrlimit(SANDBOX_ID_LIMIT, &(struct rlimit){id, id}) != 0
        || prctl(PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0) != 0)
        return false;

    int listener = (int)syscall(SYS_seccomp, SECCOMP_SET_MODE_FILTER, flags, &program);
    if (listener < 0)
        return false;

    bool is_served =
        write(kernel, &listener, sizeof listener) == sizeof listener && read(kernel, &receipt, 1) == 1;
    close(listener);
    return is_served;
}

static int refuse(char **message, const char *text, int number)
{
    *message = copy_string(text);
    return number;
}

/* Returns 0 or an errno. */
static int enter(int kernel, const char *profile, const char *const parameters[], char **message)
{
    struct text reply = {0};
    uint64_t id;
    int failure = 0;

    if (!compile(kernel, profile, parameters, &reply))
        return refuse(message, "the stand-in works only under tests/seatbelt/mac.sh", ENOSYS);
    memcpy(&id, reply.data, sizeof id);

    struct cursor rest = {reply.data + sizeof id, reply.size - sizeof id};
    if (!id)
        failure = refuse(message, rest.data, EINVAL);
    else if (!apply(kernel, id, rest))
        failure = refuse(message, "the stand-in needs seccomp's notifications as of Linux 5.19", ENOSYS);
    text_free(&reply);
    return failure;
}

int sandbox_init_with_parameters(const char *profile, uint64_t flags, const char *const parameters[],
                                 char **message)
{
    int kernel = socket(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0);
    struct rlimit id;

    *message = NULL;

    int failure = getrlimit(SANDBOX_ID_LIMIT, &id) == 0 && id.rlim_max == RLIM_INFINITY
        ? enter(kernel, profile, parameters, message)
        : refuse(message, "sandbox_apply: Operation not permitted", EPERM);
    close(kernel);
    errno = failure;
    return failure ? -1 : 0;
}

void sandbox_free_error(char *message)
{
    free(message);
}
