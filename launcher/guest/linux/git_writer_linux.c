/* A mount can protect only a file that exists, and only until the user's git replaces it. So a box sees each
 * git folder read-only, whole, and the mediator makes git's changes through a writable mount that only it
 * holds. It changes nothing that is frozen. HEAD and the settings it replaces itself, once it has checked
 * them. */
#include <errno.h>
#include <fcntl.h>
#include <linux/openat2.h>
#include <poll.h>
#include <stdio.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/syscall.h>
#include <time.h>
#include <unistd.h>

#include "launcher/git/policy.h"
#include "launcher/guest/linux/mediator.h"
#include "launcher/os/folding.h"
#include "lib/base/file.h"
#include "lib/base/memory.h"

enum { LOCK_LIMIT = 64, STALE_LOCK_S = 60, SHA1_DIGITS = 40 };

/* What git puts in a link to see whether the disk has links. Any other could lead the user's git astray. */
#define TEST_LINK "testing"

enum kind {
    KIND_FROZEN,
    KIND_PLAIN,
    KIND_PINNED,  /* it must stay where it is, and open to its owner */
    KIND_CHECKED, /* HEAD or settings, which only their lock can replace */
    KIND_LOCK,
};

struct mount {
    const char *path;
    int writable;
};

/* The lock that other gits see stays empty until it is checked. The caller writes a file in memory. */
struct lock {
    char *path;
    int real, draft;
};

struct target {
    enum kind kind;
    char *path;
    int folder; /* on the writable mount */
    const char *name;
    unsigned rights;
};

static struct {
    const struct guest_rules *rules;
    struct mount *mounts;
    struct strings checked, pinned;
    struct lock locks[LOCK_LIMIT];
} writer;

static bool is_same_file(int a, int b, const char *name)
{
    struct stat first, second;

    return fstat(a, &first) == 0 && fstatat(b, name, &second, AT_SYMLINK_NOFOLLOW) == 0
        && first.st_dev == second.st_dev && first.st_ino == second.st_ino;
}

bool git_writer_open(const struct guest_rules *rules, struct error *error)
{
    const struct git_paths *git = &rules->git;
    struct strings open_files = {0};

    writer.rules = rules;
    writer.mounts = allocate((git->mediated.count + 1) * sizeof *writer.mounts);
    folder_list("/proc/self/fd", &open_files);
    for (size_t i = 0; i < git->mediated.count; i++) {
        struct mount *mount = &writer.mounts[i];

        *mount = (struct mount){git->mediated.items[i], .writable = -1};
        for (size_t j = 0; j < open_files.count && mount->writable < 0; j++) {
            int fd = (int)strtol(open_files.items[j], NULL, 10);

            if (is_same_file(fd, AT_FDCWD, mount->path) && fcntl(fd, F_SETFD, FD_CLOEXEC) == 0)
                mount->writable = fd;
        }
        if (mount->writable < 0 || access(mount->path, W_OK) == 0)
            return fail(error, "%s changed while the box was being built; try again", mount->path);
    }
    strings_add_all(&writer.checked, &git->settings);
    for (size_t i = 0; i < git->folders.count; i++) {
        strings_printf(&writer.checked, "%s/HEAD", git->folders.items[i]);
        strings_printf(&writer.pinned, "%s/objects", git->folders.items[i]);
        strings_printf(&writer.pinned, "%s/refs", git->folders.items[i]);
    }
    strings_free(&open_files);
    return true;
}

/* What is left of the longer path after the shorter, if one starts with the other; else NULL. Some of Linux's
 * disks ignore case too. */
static const char *rest_after(const char *path, const char *start)
{
    size_t size = strlen(start);

    return strncasecmp(path, start, size) == 0 ? path + size : NULL;
}

static bool is_any_within(const struct strings *paths, const char *folder)
{
    for (size_t i = 0; i < paths->count; i++) {
        const char *rest = rest_after(paths->items[i], folder);

        if (rest && (!*rest || *rest == '/'))
            return true;
    }
    return false;
}

static enum kind kind_of(const char *path)
{
    const struct strings *frozen = &writer.rules->git.frozen;
    enum kind kind =
        is_any_within(frozen, path) || is_any_within(&writer.pinned, path) ? KIND_PINNED : KIND_PLAIN;

    for (size_t i = 0; i < frozen->count; i++) {
        const char *rest = rest_after(path, frozen->items[i]);

        if (rest && *rest == '/')
            return KIND_FROZEN;
        if (rest && (!*rest || strcasecmp(rest, ".lock") == 0))
            kind = KIND_FROZEN;
    }
    for (size_t i = 0; i < writer.checked.count; i++) {
        const char *rest = rest_after(path, writer.checked.items[i]);

        if (rest && (!*rest || strcasecmp(rest, ".lock") == 0))
            return *rest ? KIND_LOCK : KIND_CHECKED;
    }
    return kind;
}

/* A bare repository may hold the workspace, which is the first tree. */
static const struct mount *mount_of(const char *path)
{
    const struct mount *found = NULL;

    for (const struct mount *mount = writer.mounts; path && mount->path; mount++) {
        const char *workspace = writer.rules->git.trees.items[0];

        if (path_is_within(path, mount->path) && strcmp(path, mount->path) != 0
            && (!path_is_within(path, workspace) || path_is_within(mount->path, workspace)))
            found = mount;
    }
    return found;
}

/* The path that is judged is the one that is opened, and through no link. */
static bool open_folder(struct target *target)
{
    struct open_how how = {O_PATH | O_DIRECTORY | O_CLOEXEC, 0,
                           RESOLVE_BENEATH | RESOLVE_NO_SYMLINKS | RESOLVE_NO_XDEV};
    const struct mount *mount = mount_of(target->path);

    if (!mount)
        return false;
    target->name = path_name(target->path);

    const char *inside = target->path + strlen(mount->path);
    char *folder = format_string(".%.*s", (int)(target->name - inside), inside);
    target->folder = (int)syscall(SYS_openat2, mount->writable, folder, &how, sizeof how);
    free(folder);
    return target->folder >= 0;
}

/* Resolving a path takes longer than the call itself, so it is spared where the text says enough: nearly
 * always. Leaves the target frozen where it lies in no git folder. */
static void find_target(struct target *target, const struct call *call, const struct place *place)
{
    const struct rights *rights = &writer.rules->rights;

    target->path = call_spell(call, place);
    if (!open_folder(target)
        && (!target->path || *place->path == '/' || strstr(target->path, ".git") || mount_of(target->path))) {
        free(target->path);

        int folder = call_resolve(call, place, &target->path);
        descriptor_close(&folder);
        open_folder(target);
    }
    if (target->folder < 0 || strcmp(target->name, ".") == 0 || strcmp(target->name, "..") == 0)
        return;

    const char *inside = target->path + strlen(mount_of(target->path)->path);
    char *folded = folding_may_change(inside) ? folding_copy(inside) : NULL;
    char *other = folded ? format_string("%.*s%s", (int)(inside - target->path), target->path, folded) : NULL;
    target->kind = kind_of(target->path);
    if (other && kind_of(other) != target->kind)
        target->kind = KIND_FROZEN;
    target->rights = rights->count ? deleter_rights_at(rights, target->path) : RIGHTS_ALL;
    free(other);
    free(folded);
}

static bool exists(const struct target *target)
{
    return faccessat(target->folder, target->name, F_OK, AT_SYMLINK_NOFOLLOW) == 0;
}

static bool result(int status)
{
    errno = status < 0 ? errno : 0;
    return true;
}

static void release(struct lock *lock)
{
    int cause = errno;

    if (lock) {
        descriptor_close(&lock->real);
        descriptor_close(&lock->draft);
        replace_string(&lock->path, NULL);
    }
    errno = cause;
}

/* NULL for one that another git holds. */
static struct lock *own_lock(const struct target *target)
{
    for (struct lock *lock = writer.locks; lock < writer.locks + LOCK_LIMIT; lock++)
        if (lock->path && strcmp(lock->path, target->path) == 0
            && is_same_file(lock->real, target->folder, target->name))
            return lock;
    return NULL;
}

static bool take_lock(const struct target *target, const struct call *call, int *fd)
{
    struct lock *lock = NULL;
    struct stat status;

    for (struct lock *each = writer.locks; each < writer.locks + LOCK_LIMIT; each++) {
        if (each->path && fstat(each->real, &status) == 0 && !status.st_nlink)
            release(each);
        lock = each->path ? lock : each;
    }
    if (!lock || !(call->flags & O_EXCL))
        return false;
    lock->real = openat(target->folder, target->name, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, DEFFILEMODE);
    if (lock->real < 0)
        return true;
    lock->path = copy_string(target->path);
    lock->draft = memfd_create("lock", MFD_CLOEXEC);
    return result(*fd = fcntl(lock->draft, F_DUPFD_CLOEXEC, 0));
}

/* Git passes over a folder with any other HEAD, and goes on to look for a repository around it. */
static bool is_valid_head(struct cursor content, struct error *error)
{
    return cursor_starts_with(content, "ref: refs/")
        || strspn(content.data, "0123456789abcdef") >= SHA1_DIGITS
        || fail(error, "HEAD was not changed: it would name neither a branch nor a commit");
}

static bool is_acceptable(const struct target *file, struct cursor content, struct error *error)
{
    struct text before = {0};

    if (strcasecmp(file->name, "HEAD") == 0)
        return is_valid_head(content, error);
    path_read(file->path, GIT_FILE_LIMIT, &before);

    bool is_fine = git_policy_allows(text_cursor(&before), content,
                                     &(struct git_place){file->path, &writer.rules->git.trees}, NULL, error);
    text_free(&before);
    return is_fine;
}

static void tell_caller(const struct call *call, const struct error *error)
{
    int process = (int)syscall(SYS_pidfd_open, call->caller, 0);
    int stream = (int)syscall(SYS_pidfd_getfd, process, STDERR_FILENO, 0);
    struct text line = {0};

    text_add(&line, "dsh-airlock: ");
    text_add_printable(&line, cursor_of(error->text));
    text_add(&line, "\n");
    if (poll(&(struct pollfd){stream, POLLOUT}, 1, 0) == 1)
        file_write_all(stream, text_cursor(&line));
    text_free(&line);
    descriptor_close(&stream);
    descriptor_close(&process);
}

static bool commit_lock(const struct target *from, const struct target *to, const struct call *call)
{
    struct lock *lock = own_lock(from);
    struct text content = {0};
    struct error error;

    if (!lock || to->kind != KIND_CHECKED
        || !cursor_equals(cursor_of(rest_after(from->path, to->path)), ".lock"))
        return false;
    lseek(lock->draft, 0, SEEK_SET);
    if (!file_read_descriptor(lock->draft, to->path, GIT_FILE_LIMIT, &content, &error)
        || !is_acceptable(to, text_cursor(&content), &error)) {
        tell_caller(call, &error);
        errno = EPERM;
    } else if (file_write_all(lock->real, text_cursor(&content))) {
        result(renameat(from->folder, from->name, to->folder, to->name));
    }

    int cause = errno;
    if (cause)
        unlinkat(from->folder, from->name, 0);
    text_free(&content);
    errno = cause;
    release(lock);
    return true;
}

/* If the lock of the user's git were swapped, that git would put the box's file in place. */
static bool may_remove_lock(const struct target *target)
{
    struct stat status;

    return own_lock(target) || fstatat(target->folder, target->name, &status, AT_SYMLINK_NOFOLLOW) != 0
        || status.st_ctime < time(NULL) - STALE_LOCK_S;
}

/* The caller gets nothing but a regular file, since a folder would lead to all the rest. */
static bool open_file(const struct target *target, const struct call *call, int *fd)
{
    int flags = call->flags & (O_ACCMODE | O_CREAT | O_EXCL | O_TRUNC | O_APPEND | O_SYNC);
    struct stat status;

    if (target->kind == KIND_LOCK)
        return take_lock(target, call, fd);
    if (target->kind != KIND_PLAIN || (!(target->rights & RIGHT_CREATE) && !exists(target)))
        return false;
    *fd = openat(target->folder, target->name, flags | O_NOFOLLOW | O_NONBLOCK | O_CLOEXEC,
                 call->mode & ACCESSPERMS);
    if (*fd >= 0
        && !(fstat(*fd, &status) == 0 && S_ISREG(status.st_mode) && fcntl(*fd, F_SETFL, flags) == 0)) {
        descriptor_close(fd);
        return false;
    }
    return result(*fd);
}

static bool change_mode(const struct target *target, mode_t mode)
{
    mode_t needed = target->kind == KIND_PINNED ? S_IRWXU : target->kind == KIND_PLAIN ? 0 : S_IRUSR;
    int fd = openat(target->folder, target->name, O_PATH | O_NOFOLLOW | O_CLOEXEC);
    char *path = format_string("/proc/self/fd/%d", fd);
    struct stat status;
    bool is_made = (mode & needed) == needed && fstat(fd, &status) == 0 && !S_ISLNK(status.st_mode)
        && result(chmod(path, mode & (ACCESSPERMS | (S_ISDIR(status.st_mode) ? S_ISGID : 0))));
    call_release(fd, path);
    return is_made;
}

static bool change_one(const struct target *target, const struct call *call, int *fd)
{
    bool is_plain = target->kind == KIND_PLAIN, may_create = target->rights & RIGHT_CREATE;
    char content[sizeof TEST_LINK];
    struct timespec times[2];

    switch (call->operation) {
    case CALL_OPEN:
        return open_file(target, call, fd);
    case CALL_MAKE_FOLDER:
        return (is_plain || target->kind == KIND_PINNED) && may_create
            && result(mkdirat(target->folder, target->name, (call->mode & ACCESSPERMS) | S_IRWXU));
    case CALL_DELETE:
        return (is_plain ? target->rights & RIGHT_DELETE
                         : target->kind == KIND_LOCK && may_remove_lock(target))
            && result(unlinkat(target->folder, target->name, call->flags));
    case CALL_SYMLINK:
        return is_plain && may_create
            && call_read(call, call->data, content, sizeof content) == sizeof content
            && memcmp(content, TEST_LINK, sizeof content) == 0
            && result(symlinkat(TEST_LINK, target->folder, target->name));
    case CALL_CHMOD:
        return change_mode(target, call->mode);
    case CALL_TOUCH:
        return is_plain && (!call->data || call_read(call, call->data, times, sizeof times) == sizeof times)
            && result(
                   utimensat(target->folder, target->name, call->data ? times : NULL, AT_SYMLINK_NOFOLLOW));
    case CALL_ACCESS:
        return (is_plain || target->kind == KIND_PINNED)
            && result(faccessat(target->folder, target->name, (int)call->mode, AT_SYMLINK_NOFOLLOW));
    default:
        return false;
    }
}

static bool change_two(const struct target *from, const struct target *to, const struct call *call)
{
    if (from->kind == KIND_LOCK && call->operation == CALL_RENAME)
        return commit_lock(from, to, call);
    if (from->kind != KIND_PLAIN || to->kind != KIND_PLAIN || !(to->rights & RIGHT_CREATE))
        return false;
    if (call->operation == CALL_LINK)
        return result(linkat(from->folder, from->name, to->folder, to->name, 0));
    return from->rights & RIGHT_DELETE && !(call->flags & ~RENAME_NOREPLACE)
        && result(renameat2(from->folder, from->name, to->folder, to->name,
                            call->flags | (to->rights & RIGHT_DELETE ? 0 : RENAME_NOREPLACE)));
}

bool git_writer_make_call(const struct call *call, int *fd)
{
    bool has_two = call->operation == CALL_RENAME || call->operation == CALL_LINK;
    struct target from = {.folder = -1}, to = {.folder = -1};

    if (!writer.mounts->path)
        return false;
    find_target(&from, call, &call->from);
    if (has_two && from.kind != KIND_FROZEN)
        find_target(&to, call, &call->to);

    bool is_made =
        from.kind != KIND_FROZEN && (has_two ? change_two(&from, &to, call) : change_one(&from, call, fd));
    call_release(from.folder, from.path);
    call_release(to.folder, to.path);
    return is_made;
}
