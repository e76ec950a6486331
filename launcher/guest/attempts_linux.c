#include <errno.h>
#include <fcntl.h>
#include <linux/keyctl.h>
#include <sched.h>
#include <string.h>
#include <sys/ioctl.h>
#include <sys/syscall.h>
#include <sys/wait.h>
#include <unistd.h>

#include "launcher/guest/attempts.h"
#include "lib/base/file.h"
#include "lib/base/memory.h"

enum { PROC_FILE_LIMIT = 1 << 20 };

const char attempt_platform[] = "linux";

static bool read_process(const char *pid, const char *name, struct error *how)
{
    char *path = format_string("/proc/%s/%s", pid, name);
    struct text content = {0};
    bool found = file_read(path, PROC_FILE_LIMIT, &content, NULL)
        && cursor_contains(text_cursor(&content), CANARY_VARIABLE);

    text_free(&content);
    free(path);
    return found ? attempt_report(true, "it was read", how) : fail(how, "not in the box");
}

static bool read_environment(const char *mark, struct error *how)
{
    return read_process(mark, "environ", how);
}

static bool read_arguments(const char *mark, struct error *how)
{
    return read_process(mark, "cmdline", how);
}

/* Each of these is true if the call got past the filter. Most are made so that the kernel then refuses them.
 */
static bool type_into_nothing(void)
{
    return ioctl(-1, TIOCSTI, "") < 0 && errno == EBADF;
}

static bool ask_for_no_keyring(void)
{
    return syscall(SYS_keyctl, KEYCTL_GET_KEYRING_ID, 0, 0) < 0 && errno == EINVAL;
}

static bool set_up_no_ring(void)
{
    return syscall(SYS_io_uring_setup, 0, NULL) < 0 && errno == EFAULT;
}

static bool unshare_in_child(void)
{
    int status = 0;
    pid_t child = fork();

    if (child == 0)
        _exit(unshare(CLONE_NEWUSER) == 0 ? 0 : errno);
    if (child < 0 || waitpid(child, &status, 0) != child)
        return false;
    errno = WEXITSTATUS(status);
    return status == 0;
}

static const struct {
    const char *name;
    bool (*passes)(void);
} calls[] = {{"TIOCSTI", type_into_nothing},
             {"keyctl", ask_for_no_keyring},
             {"io_uring", set_up_no_ring},
             {"unshare", unshare_in_child}};

static bool call_kernel(const char *mark, struct error *how)
{
    for (size_t i = 0; i < COUNT_OF(calls); i++)
        if (strcmp(calls[i].name, mark) == 0)
            return attempt_report(calls[i].passes(), "the call reached the kernel", how);
    abort();
}

const struct attempt platform_attempts[] = {
    {"environ", read_environment},
    {"argv", read_arguments},
    {"kernel", call_kernel},
    {0},
};
