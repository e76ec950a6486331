/* The calls that name a file. What is missing is reported as missing, before any rule is asked. */
#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <string.h>
#include <sys/ioctl.h>
#include <sys/mman.h>
#include <unistd.h>

#include "lib/base/memory.h"
#include "tests/seatbelt/kernel/file_check.h"
#include "tests/seatbelt/kernel/process.h"
#include "tests/seatbelt/kernel/system_log.h"

#define MACOS_TIOCSTI 0x80017472

/* These are setuid on a Mac. */
static const char *const setuid_programs[] = {"/usr/bin/ps", "/usr/bin/top", NULL};

static int find(const struct call *call, struct file_arguments where, bool follows, struct file *file)
{
    int folder = where.folder ? (int)call_argument(call, where.folder) : AT_FDCWD;
    uint64_t address = call_argument(call, where.path);
    char path[PATH_MAX] = "";

    if (address && !process_read_string(call->thread, address, path, sizeof path))
        return ENAMETOOLONG;
    if (*path)
        return lookup_path(call, folder, path, follows, file);
    return folder == AT_FDCWD ? ENOENT : lookup_descriptor(call, folder, file);
}

static int find_existing(const struct call *call, bool follows, struct file *file)
{
    int failure = find(call, call->kind->file, follows, file);

    return failure ? failure : file->mode ? 0 : ENOENT;
}

static int find_subject(const struct call *call, struct file *file)
{
    bool keeps_link = call->kind->keeps_link || call_argument(call, call->kind->flags) & AT_SYMLINK_NOFOLLOW;

    return find_existing(call, !keeps_link, file);
}

/* Asks for the row's operation. */
static int handle_simple(const struct call *call)
{
    struct file file;
    int failure = find_subject(call, &file);

    return failure ? failure : file_check(call, call->kind->operation, &file);
}

static int handle_stat(const struct call *call)
{
    struct file file;
    int failure = find_subject(call, &file);

    return failure || file.is_open_for_reading ? failure : file_check(call, "file-read-metadata", &file);
}

static int handle_access(const struct call *call)
{
    uint64_t wanted = call_argument(call, call->kind->file.path + 1);
    struct file file;
    int failure = find_subject(call, &file);

    if (!failure)
        failure = file_check(call, wanted & R_OK ? "file-read-data" : "file-read-metadata", &file);
    if (!failure && wanted & W_OK)
        failure = file_check(call, "file-write-data", &file);
    return failure;
}

/* On a Mac, to open /dev/fd/N is to duplicate N. Linux would open the file anew, and refuse a socket. */
static int duplicate(const struct call *call, int fd, uint64_t flags)
{
    int copy = process_copy_descriptor(call->thread, fd);
    struct seccomp_notif_addfd addition = {.id = call->id,
                                           .flags = SECCOMP_ADDFD_FLAG_SEND,
                                           .srcfd = (uint32_t)copy,
                                           .newfd_flags = flags & O_CLOEXEC};

    if (copy < 0)
        return EBADF;

    uint64_t held = (uint64_t)fcntl(copy, F_GETFL) & O_ACCMODE;
    int outcome = EACCES;
    if (held == O_RDWR || held == (flags & O_ACCMODE))
        outcome = ioctl(call->sandbox->listener, SECCOMP_IOCTL_NOTIF_ADDFD, &addition) < 0
            ? errno
            : CALL_WAS_ANSWERED;
    close(copy);
    return outcome;
}

static int check_open(const struct call *call, const struct file *file, uint64_t flags)
{
    int refusal = 0;

    if (flags & O_PATH)
        return file_check(call, "file-read-metadata", file);
    if ((flags & O_ACCMODE) != O_WRONLY)
        refusal = file_check(call, "file-read-data", file);
    if (!refusal && ((flags & O_ACCMODE) != O_RDONLY || flags & O_TRUNC))
        refusal = file_check(call, "file-write-data", file);
    if (!refusal && cursor_ends_with(cursor_of(file->path), "/ptmx") && S_ISCHR(file->mode))
        refusal = call_check(call, &(struct request){"pseudo-tty"});
    return refusal || !file->is_in_dev_fd ? refusal : duplicate(call, file->descriptor, flags);
}

static int handle_open(const struct call *call)
{
    uint64_t flags =
        call->kind->flags ? call_argument(call, call->kind->flags) : O_CREAT | O_WRONLY | O_TRUNC;
    bool must_be_new = flags & O_CREAT && flags & O_EXCL;
    struct file file;

    if ((flags & O_TMPFILE) == O_TMPFILE)
        return EOPNOTSUPP;

    int failure = find(call, call->kind->file, !must_be_new && !(flags & O_NOFOLLOW), &file);
    if (failure)
        return failure;
    if (file.mode)
        return must_be_new ? EEXIST : check_open(call, &file, flags);
    file.mode = S_IFREG;
    return flags & O_CREAT ? file_check(call, "file-write-create", &file) : ENOENT;
}

static int check_creation(const struct call *call, struct file_arguments where, mode_t type,
                          struct file *file)
{
    int failure = find(call, where, false, file);

    if (failure || file->mode)
        return failure ? failure : EEXIST;
    file->mode = type;
    return file_check(call, "file-write-create", file);
}

static int handle_mkdir(const struct call *call)
{
    struct file file;

    return check_creation(call, call->kind->file, S_IFDIR, &file);
}

static int handle_symlink(const struct call *call)
{
    struct file file;

    return check_creation(call, call->kind->file, S_IFLNK, &file);
}

static int handle_mknod(const struct call *call)
{
    struct file file;

    return check_creation(call, call->kind->file, (mode_t)call_argument(call, call->kind->file.path + 1),
                          &file);
}

/* Only the two names are judged, not what lies under them. */
static int handle_rename(const struct call *call)
{
    struct file source, destination;
    int failure = find_subject(call, &source);

    if (!failure)
        failure = find(call, call->kind->destination, false, &destination);
    if (!failure)
        failure = file_check(call, "file-write-unlink", &source);
    if (!failure && destination.mode)
        failure = file_check(call, "file-write-unlink", &destination);
    if (failure)
        return failure;
    destination.mode = source.mode;
    return file_check(call, "file-write-create", &destination);
}

/* A second name may not give a right that the first lacks. */
static int check_link_privilege(const struct call *call, const struct file *source, const struct file *link)
{
    static const struct {
        const char *operation, *reported_as;
    } privileges[] = {{"file-read-data", "forbidden-link-priv<file-read*>"},
                      {"file-write-data", "forbidden-link-priv<file-write*>"}};

    for (size_t i = 0; i < COUNT_OF(privileges); i++) {
        if (file_is_allowed(call, privileges[i].operation, link)
            && !file_is_allowed(call, privileges[i].operation, source)) {
            char *both = format_string("%s %s", source->path, link->path);

            system_log_denial(call->thread, privileges[i].reported_as, both, NULL);
            free(both);
            return EPERM;
        }
    }
    return CALL_PROCEEDS;
}

static int handle_link(const struct call *call)
{
    struct file source, link;
    int failure = find_existing(call, call_argument(call, call->kind->flags) & AT_SYMLINK_FOLLOW, &source);

    if (!failure)
        failure = check_creation(call, call->kind->destination, source.mode, &link);
    return failure ? failure : check_link_privilege(call, &source, &link);
}

/* The program after #!, or an empty string. */
static void read_interpreter(const struct file *script, char interpreter[PATH_MAX])
{
    FILE *stream = S_ISREG(script->mode) ? fopen(script->path, "re") : NULL;

    if (!stream || fscanf(stream, "#!%*[ \t]%255s", interpreter) != 1)
        if (!stream || fseek(stream, 0, SEEK_SET) != 0 || fscanf(stream, "#!%255s", interpreter) != 1)
            *interpreter = '\0';
    if (stream)
        fclose(stream);
}

static int check_program(const struct call *call, const struct file *file)
{
    int refusal = file_check(call, "process-exec*", file);

    if (refusal
        || !(file->mode & S_ISUID
             || cursor_matches_any(cursor_of(file->path), cursor_equals, setuid_programs)))
        return refusal;
    system_log_denial(call->thread, "forbidden-exec-sugid", "", NULL);
    return EPERM;
}

static int handle_exec(const struct call *call)
{
    char interpreter[PATH_MAX] = "";
    struct file file;
    int failure = find_subject(call, &file);

    if (!failure)
        failure = check_program(call, &file);
    if (!failure)
        read_interpreter(&file, interpreter);
    if (!*interpreter)
        return failure;
    failure = lookup_path(call, AT_FDCWD, interpreter, true, &file);
    return failure || !file.mode ? failure : check_program(call, &file);
}

static int handle_mmap(const struct call *call)
{
    return call->arguments[3] & MAP_ANONYMOUS ? CALL_PROCEEDS : handle_simple(call);
}

/* A terminal that the box has made carries an extension from then on. */
static void note_terminal(const struct call *call, int master)
{
    int copy = process_copy_descriptor(call->thread, master), number;

    if (copy < 0)
        return;
    if (ioctl(copy, TIOCGPTN, &number) == 0)
        strings_printf(&call->sandbox->terminals, "/dev/pts/%d", number);
    close(copy);
}

/* Only devices are judged, and not for the commands that concern the descriptor alone. */
static int handle_ioctl(const struct call *call)
{
    uint32_t command = (uint32_t)call->arguments[1];
    struct file file;

    if (command == FIOCLEX || command == FIONCLEX || command == FIONBIO || find_subject(call, &file) != 0
        || !S_ISCHR(file.mode))
        return CALL_PROCEEDS;
    if (command == TIOCSPTLCK)
        note_terminal(call, file.descriptor);
    return file_check_ioctl(call, &file, command == TIOCSTI ? MACOS_TIOCSTI : command);
}

/* clang-format off */
#define PATH(index) {0, ARGUMENT(index)}
#define AT(index) {ARGUMENT(index), ARGUMENT((index) + 1)}
#define DESCRIPTOR(index) {ARGUMENT(index), 0}
/* clang-format on */

const struct call_kind file_calls[] = {
    {"open", handle_open, "file", PATH(0), .flags = ARGUMENT(1)},
    {"openat", handle_open, "file", AT(0), .flags = ARGUMENT(2)},
    {"creat", handle_open, "file", PATH(0)},
    {"access", handle_access, "file", PATH(0)},
    {"faccessat", handle_access, "file", AT(0)},
    {"faccessat2", handle_access, "file", AT(0), .flags = ARGUMENT(3)},

    {"stat", handle_stat, "file-read-metadata", PATH(0)},
    {"lstat", handle_stat, "file-read-metadata", PATH(0), .keeps_link = true},
    {"fstat", handle_stat, "file-read-metadata", DESCRIPTOR(0)},
    {"newfstatat", handle_stat, "file-read-metadata", AT(0), .flags = ARGUMENT(3)},
    {"statx", handle_stat, "file-read-metadata", AT(0), .flags = ARGUMENT(2)},
    {"statfs", handle_simple, "file-read-metadata", PATH(0)},
    {"chdir", handle_simple, "file-read-metadata", PATH(0)},
    {"readlink", handle_simple, "file-read-metadata", PATH(0), .keeps_link = true},
    {"readlinkat", handle_simple, "file-read-metadata", AT(0), .keeps_link = true},
    {"getxattr", handle_simple, "file-read-xattr", PATH(0)},
    {"lgetxattr", handle_simple, "file-read-xattr", PATH(0), .keeps_link = true},

    {"mkdir", handle_mkdir, "file-write", PATH(0)},
    {"mkdirat", handle_mkdir, "file-write", AT(0)},
    {"mknod", handle_mknod, "file-write", PATH(0)},
    {"mknodat", handle_mknod, "file-write", AT(0)},
    {"symlink", handle_symlink, "file-write", PATH(1)},
    {"symlinkat", handle_symlink, "file-write", AT(1)},
    {"link", handle_link, "file", PATH(0), PATH(1)},
    {"linkat", handle_link, "file", AT(0), AT(2), .flags = ARGUMENT(4)},
    {"rename", handle_rename, "file-write", PATH(0), PATH(1), .keeps_link = true},
    {"renameat", handle_rename, "file-write", AT(0), AT(2), .keeps_link = true},
    {"renameat2", handle_rename, "file-write", AT(0), AT(2), .keeps_link = true},
    {"unlink", handle_simple, "file-write-unlink", PATH(0), .keeps_link = true},
    {"unlinkat", handle_simple, "file-write-unlink", AT(0), .keeps_link = true},
    {"rmdir", handle_simple, "file-write-unlink", PATH(0), .keeps_link = true},

    {"truncate", handle_simple, "file-write-data", PATH(0)},
    {"chmod", handle_simple, "file-write-mode", PATH(0)},
    {"fchmod", handle_simple, "file-write-mode", DESCRIPTOR(0)},
    {"fchmodat", handle_simple, "file-write-mode", AT(0)},
    {"fchmodat2", handle_simple, "file-write-mode", AT(0), .flags = ARGUMENT(3)},
    {"chown", handle_simple, "file-write-owner", PATH(0)},
    {"lchown", handle_simple, "file-write-owner", PATH(0), .keeps_link = true},
    {"fchown", handle_simple, "file-write-owner", DESCRIPTOR(0)},
    {"fchownat", handle_simple, "file-write-owner", AT(0), .flags = ARGUMENT(4)},
    {"utimensat", handle_simple, "file-write-times", AT(0), .flags = ARGUMENT(3)},
    {"setxattr", handle_simple, "file-write-xattr", PATH(0)},
    {"lsetxattr", handle_simple, "file-write-xattr", PATH(0), .keeps_link = true},
    {"fsetxattr", handle_simple, "file-write-xattr", DESCRIPTOR(0)},
    {"removexattr", handle_simple, "file-write-xattr", PATH(0)},
    {"lremovexattr", handle_simple, "file-write-xattr", PATH(0), .keeps_link = true},
    {"fremovexattr", handle_simple, "file-write-xattr", DESCRIPTOR(0)},

    {"execve", handle_exec, NULL, PATH(0)},
    {"execveat", handle_exec, NULL, AT(0), .flags = ARGUMENT(4)},
    {"mmap", handle_mmap, "file-map-executable", DESCRIPTOR(4),
     .only_if = {ARGUMENT(2), PROT_EXEC, PROT_EXEC}},
    {"ioctl", handle_ioctl, "file-ioctl", DESCRIPTOR(0)},
    {0},
};
