#include "launcher/guest/linux/mediator.h"

#include <errno.h>
#include <fcntl.h>
#include <linux/filter.h>
#include <linux/openat2.h>
#include <linux/seccomp.h>
#include <poll.h>
#include <pthread.h>
#include <stddef.h>
#include <stdio.h>
#include <string.h>
#include <sys/ioctl.h>
#include <sys/prctl.h>
#include <sys/socket.h>
#include <sys/syscall.h>
#include <sys/uio.h>
#include <sys/un.h>
#include <sys/wait.h>
#include <unistd.h>

#include "lib/base/file.h"
#include "lib/base/memory.h"
#include "lib/ipc/message.h"
#include "lib/process/process.h"

/* Spelled out, since the headers of a build are often older than the kernel that it runs on. */
#define SET_LISTENER_FLAGS SECCOMP_IOW(4, uint64_t)
enum {
    WAKE_ON_SAME_CORE = 1,
    FILTER_FLAGS = SECCOMP_FILTER_FLAG_NEW_LISTENER | 1 << 5 /* WAIT_KILLABLE_RECV */
};

enum { LISTENER_LIMIT = 256, START_SIZE = 64, WRITING = O_WRONLY | O_RDWR | O_CREAT };

/* Each box has a /dev of its own. */
static const struct sockaddr_un socket_address = {AF_UNIX, "/dev/git.sock"};

/* Which argument is which, counted from 1. A call with `only_if` is trapped if that argument has one of
 * `bits`. */
static const struct form {
    int number;
    enum operation operation;
    uint8_t from_folder, from, to_folder, to, flags, mode, data, only_if;
    uint32_t bits;
    int fixed_flags;
} forms[] = {
    {SYS_openat, CALL_OPEN, 1, 2, .flags = 3, .mode = 4, .only_if = 3, WRITING},
    {SYS_mkdirat, CALL_MAKE_FOLDER, 1, 2, .mode = 3},
    {SYS_unlinkat, CALL_DELETE, 1, 2, .flags = 3},
    {SYS_renameat2, CALL_RENAME, 1, 2, 3, 4, 5},
    {SYS_linkat, CALL_LINK, 1, 2, 3, 4, 5},
    {SYS_symlinkat, CALL_SYMLINK, 2, 3, .data = 1},
    {SYS_fchmodat, CALL_CHMOD, 1, 2, .mode = 3},
    {SYS_utimensat, CALL_TOUCH, 1, 2, .data = 3, .only_if = 2, UINT32_MAX},
    {SYS_faccessat, CALL_ACCESS, 1, 2, .mode = 3, .only_if = 3, W_OK},
    {SYS_faccessat2, CALL_ACCESS, 1, 2, .mode = 3, .only_if = 3, W_OK},
#ifdef SYS_renameat
    {SYS_renameat, CALL_RENAME, 1, 2, 3, 4},
#endif
#ifdef SYS_open
    {SYS_open, CALL_OPEN, 0, 1, .flags = 2, .mode = 3, .only_if = 2, WRITING},
    {SYS_mkdir, CALL_MAKE_FOLDER, 0, 1, .mode = 2},
    {SYS_unlink, CALL_DELETE, 0, 1},
    {SYS_rmdir, CALL_DELETE, 0, 1, .fixed_flags = AT_REMOVEDIR},
    {SYS_rename, CALL_RENAME, 0, 1, 0, 2},
    {SYS_link, CALL_LINK, 0, 1, 0, 2},
    {SYS_symlink, CALL_SYMLINK, 0, 2, .data = 1},
    {SYS_chmod, CALL_CHMOD, 0, 1, .mode = 2},
    {SYS_access, CALL_ACCESS, 0, 1, .mode = 2, .only_if = 2, W_OK},
#endif
};

static struct {
    const struct guest_rules *rules;
    bool deletes;
    pthread_mutex_t lock; /* held for each call, so that no fork() copies one half made */
    struct pollfd watched[1 + LISTENER_LIMIT]; /* the socket, and then the filters' listeners */
    size_t count;
} mediator = {.lock = PTHREAD_MUTEX_INITIALIZER};

ssize_t call_read(const struct call *call, uint64_t address, void *bytes, size_t size)
{
    struct iovec theirs = {(void *)(uintptr_t)address, size}; // NOLINT(*-int-to-ptr)

    return process_vm_readv(call->caller, &(struct iovec){bytes, size}, 1, &theirs, 1, 0);
}

static void name_start(char name[START_SIZE], const struct call *call, const struct place *place)
{
    snprintf(name, START_SIZE, place->start == AT_FDCWD ? "/proc/%d/cwd" : "/proc/%d/fd/%d", call->caller,
             place->start);
}

/* What a link in /proc holds, a slash, and the name. */
static char *join(const char *link, struct cursor name)
{
    char folder[PATH_MAX];
    ssize_t size = readlink(link, folder, sizeof folder);

    return size <= 0 || size >= PATH_MAX ? NULL
                                         : format_string("%.*s/%.*s", (int)size, folder, CURSOR_FORMAT(name));
}

char *call_spell(const struct call *call, const struct place *place)
{
    struct cursor rest = cursor_of(place->path), name;
    bool is_absolute = cursor_skip(&rest, "/");
    char start[START_SIZE];

    if (!rest.size || cursor_ends_with(rest, "/"))
        return NULL;
    while (cursor_take_item(&rest, '/', &name))
        if (!name.size || cursor_equals(name, ".") || cursor_equals(name, ".."))
            return NULL;
    name_start(start, call, place);
    return is_absolute ? copy_string(place->path) : join(start, cursor_of(place->path));
}

int call_resolve(const struct call *call, const struct place *place, char **path)
{
    struct open_how how = {O_PATH | O_DIRECTORY | O_CLOEXEC, 0, RESOLVE_NO_MAGICLINKS};
    struct cursor whole = cursor_of(place->path);
    char start[START_SIZE];

    while (cursor_ends_with(whole, "/"))
        whole.size--;

    char *way = cursor_copy(whole), *slash = strrchr(way, '/');
    struct cursor name = cursor_of(slash ? slash + 1 : way);
    if (slash)
        *slash = '\0';
    name_start(start, call, place);

    int base = name.size ? open(start, O_PATH | O_DIRECTORY | O_CLOEXEC) : -1;
    int folder = base < 0 ? -1
                          : (int)syscall(SYS_openat2, base,
                                         !slash     ? "."
                                             : *way ? way
                                                    : "/",
                                         &how, sizeof how);
    snprintf(start, sizeof start, "/proc/self/fd/%d", folder);
    *path = folder < 0 ? NULL : join(start, name);
    descriptor_close(&base);
    free(way);
    return folder;
}

void call_release(int fd, char *path)
{
    int cause = errno;

    descriptor_close(&fd);
    free(path);
    errno = cause;
}

static struct place read_place(const struct call *call, int start, uint64_t address, char path[PATH_MAX])
{
    ssize_t size = address ? call_read(call, address, path, PATH_MAX) : 0;
    bool is_read = size > 0 && memchr(path, '\0', size);

    return (struct place){is_read ? path : NULL, is_read && *path != '/' ? start : AT_FDCWD};
}

static bool read_call(struct call *call, const struct seccomp_notif *notice, char paths[2][PATH_MAX])
{
    const struct form *form = forms;
    uint64_t arguments[1 + COUNT_OF(notice->data.args)] = {0};

    while (form->number != notice->data.nr)
        if (++form == forms + COUNT_OF(forms))
            return false;
    memcpy(arguments + 1, notice->data.args, sizeof notice->data.args);
    *call = (struct call){form->operation, (pid_t)notice->pid,
                          .flags = (int)arguments[form->flags] | form->fixed_flags,
                          .mode = (mode_t)arguments[form->mode], .data = arguments[form->data]};
    call->from = read_place(call, form->from_folder ? (int)arguments[form->from_folder] : AT_FDCWD,
                            arguments[form->from], paths[0]);
    call->to = read_place(call, form->to_folder ? (int)arguments[form->to_folder] : AT_FDCWD,
                          arguments[form->to], paths[1]);
    return call->from.path != NULL;
}

static bool make_call(const struct call *call, int *fd)
{
    return git_writer_make_call(call, fd)
        || (mediator.deletes && deleter_make_call(&mediator.rules->rights, call));
}

/* False for what is no listener. */
static bool answer(int listener)
{
    struct seccomp_notif notice = {0};
    char paths[2][PATH_MAX];
    struct call call;
    int fd = -1;

    if (ioctl(listener, SECCOMP_IOCTL_NOTIF_RECV, &notice) != 0)
        return errno == ENOENT || errno == EINTR;

    struct seccomp_notif_resp response = {.id = notice.id, .flags = SECCOMP_USER_NOTIF_FLAG_CONTINUE};
    /* A caller that has died may have left its number to another process. */
    if (read_call(&call, &notice, paths) && ioctl(listener, SECCOMP_IOCTL_NOTIF_ID_VALID, &notice.id) == 0
        && make_call(&call, &fd))
        response = (struct seccomp_notif_resp){.id = notice.id, .error = -errno};
    if (fd >= 0) {
        response.val = ioctl(
            listener, SECCOMP_IOCTL_NOTIF_ADDFD,
            &(struct seccomp_notif_addfd){notice.id, .srcfd = fd, .newfd_flags = call.flags & O_CLOEXEC});
        response.error = response.val < 0 ? -errno : 0;
        close(fd);
    }
    ioctl(listener, SECCOMP_IOCTL_NOTIF_SEND, &response);
    return true;
}

static void watch(int listener)
{
    if (listener >= 0) {
        ioctl(listener, SET_LISTENER_FLAGS, WAKE_ON_SAME_CORE);
        mediator.watched[mediator.count++] = (struct pollfd){listener, POLLIN};
    }
}

/* A client sends its listener at once, so a silent one holds up only its own box, and not for long. */
static void take_listener(void)
{
    int client = accept4(mediator.watched->fd, NULL, NULL, SOCK_CLOEXEC);

    setsockopt(client, SOL_SOCKET, SO_RCVTIMEO, &(struct timeval){30}, sizeof(struct timeval));
    watch(message_receive_fd(client, GIT_TO_MEDIATOR, MESSAGE_LISTENER));
    descriptor_close(&client);
}

static void lock(void)
{
    pthread_mutex_lock(&mediator.lock);
}

static void unlock(void)
{
    pthread_mutex_unlock(&mediator.lock);
}

static void *serve(void *unused)
{
    for (lock();;) {
        mediator.watched->events = mediator.count < COUNT_OF(mediator.watched) ? POLLIN : 0;
        unlock();
        poll(mediator.watched, mediator.count, -1);
        lock();
        for (struct pollfd *each = mediator.watched + mediator.count; --each > mediator.watched;) {
            if (each->revents && !(each->revents & POLLIN && answer(each->fd))) {
                close(each->fd);
                *each = mediator.watched[--mediator.count];
            }
        }
        if (mediator.watched->revents)
            take_listener();
    }
    return NULL;
}

static bool is_wanted(const struct form *form, bool is_for_git)
{
    return is_for_git || form->operation == CALL_DELETE || form->operation == CALL_RENAME;
}

/* Not by libseccomp 2.5, which cannot ask that no signal interrupt a call once it is being made. The box's
 * own filter has checked the architecture. */
static int load_filter(bool is_for_git)
{
    struct sock_filter steps[5 * COUNT_OF(forms) + 2] = {
        BPF_STMT(BPF_LD | BPF_W | BPF_ABS, offsetof(struct seccomp_data, nr))};
    struct sock_filter *step = steps + 1;

    for (const struct form *form = forms; form < forms + COUNT_OF(forms); form++) {
        if (!is_wanted(form, is_for_git))
            continue;
        *step++ =
            (struct sock_filter)BPF_JUMP(BPF_JMP | BPF_JEQ | BPF_K, form->number, 0, form->only_if ? 4 : 1);
        if (form->only_if) {
            *step++ = (struct sock_filter)BPF_STMT(
                BPF_LD | BPF_W | BPF_ABS, offsetof(struct seccomp_data, args) + 8 * (form->only_if - 1));
            *step++ = (struct sock_filter)BPF_JUMP(BPF_JMP | BPF_JSET | BPF_K, form->bits, 1, 0);
            *step++ = (struct sock_filter)BPF_STMT(BPF_RET | BPF_K, SECCOMP_RET_ALLOW);
        }
        *step++ = (struct sock_filter)BPF_STMT(BPF_RET | BPF_K, SECCOMP_RET_USER_NOTIF);
    }
    *step++ = (struct sock_filter)BPF_STMT(BPF_RET | BPF_K, SECCOMP_RET_ALLOW);
    return (int)syscall(SYS_seccomp, SECCOMP_SET_MODE_FILTER, FILTER_FLAGS,
                        &(struct sock_fprog){step - steps, steps});
}

bool mediator_start(const struct guest_rules *rules, struct error *error)
{
    sigset_t all, before;
    pthread_t thread;

    mediator.rules = rules;
    if (!git_writer_open(rules, error))
        return false;
    lock();
    sigfillset(&all);
    pthread_sigmask(SIG_SETMASK, &all, &before);
    errno = pthread_create(&thread, NULL, serve, NULL);
    pthread_sigmask(SIG_SETMASK, &before, NULL);
    return (errno == 0 && pthread_atfork(lock, unlock, unlock) == 0)
        || fail_errno(error, "cannot start a thread");
}

/* A process can have one listener only, so where all are trapped for deleting, all are trapped as git is. */
bool mediator_listen(bool traps_all, struct error *error)
{
    bool has_git = mediator.rules->git.mediated.count > 0;
    int server = has_git && !traps_all ? socket(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0) : -1;
    int listener = traps_all ? load_filter(has_git) : -1;

    if (traps_all ? listener < 0
                  : bind(server, (struct sockaddr *)&socket_address, sizeof socket_address) != 0
                || listen(server, SOMAXCONN) != 0)
        return fail_errno(error,
                          traps_all ? "cannot enforce the rules on deleting" : "cannot listen for git");
    mediator.deletes = traps_all;
    mediator.watched[mediator.count++] = (struct pollfd){server};
    watch(listener);
    unlock();
    return true;
}

/* Fails for a process that is trapped already, which is as good. */
void mediator_act_as_git(void)
{
    int client = socket(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0);
    int listener = connect(client, (struct sockaddr *)&socket_address, sizeof socket_address) == 0
        ? load_filter(true)
        : -1;

    if (listener >= 0)
        MESSAGE_SEND(client, MESSAGE_LISTENER, with_fd(listener));
    descriptor_close(&listener);
    descriptor_close(&client);
}

/* Some containers hold a listener of their own. */
static bool can_load_filter(void)
{
    pid_t child = fork();
    int status = 1;

    if (child == 0)
        _exit(prctl(PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0) != 0 || load_filter(false) < 0);
    while (child > 0 && waitpid(child, &status, 0) < 0 && errno == EINTR)
        continue;
    return status == 0;
}

/* The kernel knows our flags since 5.19. Yama may forbid reading a caller's paths. */
bool mediator_is_possible(void)
{
    static int known = -1;
    struct text scope = {0};

    if (known < 0) {
        BEST_EFFORT(file_read("/proc/sys/kernel/yama/ptrace_scope", 64, &scope, NULL));
        known = *text_string(&scope) < '2'
            && syscall(SYS_seccomp, SECCOMP_SET_MODE_FILTER, FILTER_FLAGS, NULL) != 0 && errno == EFAULT
            && (prctl(PR_GET_SECCOMP) == 0 || can_load_filter());
        text_free(&scope);
    }
    return known;
}
