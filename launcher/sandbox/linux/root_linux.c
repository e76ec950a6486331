/* Makes a box's root, for bubblewrap to move into. Bubblewrap could make these mounts, but it reads the whole
 * mount table again for each. All but the devices go by descriptor and follow no link, since a running
 * command may be changing the way. */
#include <errno.h>
#include <fcntl.h>
#include <linux/mount.h>
#include <linux/openat2.h>
#include <stdio.h>
#include <string.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "launcher/sandbox/linux/kernel_limits.h"
#include "launcher/sandbox/linux/linux.h"
#include "launcher/sandbox/linux/mounts.h"
#include "lib/base/file.h"
#include "lib/base/memory.h"

#ifndef AT_RECURSIVE
#define AT_RECURSIVE 0x8000
#endif

enum { FOLDER_MODE = 0755, HARMLESS = MOUNT_ATTR_NOSUID | MOUNT_ATTR_NODEV };

/* `root` is a descriptor of the box's root, or AT_FDCWD for the host's. */
static int open_place_with(int root, const char *path, int flags)
{
    struct open_how how = {.flags = O_PATH | O_CLOEXEC | flags,
                           .resolve = RESOLVE_NO_SYMLINKS | (root == AT_FDCWD ? 0 : RESOLVE_IN_ROOT)};

    return (int)syscall(SYS_openat2, root, path, &how, sizeof how);
}

static int open_place(int root, const char *path)
{
    return open_place_with(root, path, 0);
}

static bool change_mount(int mount, unsigned flags, struct mount_attr change)
{
    return syscall(SYS_mount_setattr, mount, "", AT_EMPTY_PATH | flags, &change, sizeof change) == 0;
}

static bool attach(int mount, int place)
{
    unsigned how = MOVE_MOUNT_F_EMPTY_PATH | MOVE_MOUNT_T_EMPTY_PATH;

    return mount >= 0 && place >= 0 && syscall(SYS_move_mount, mount, "", place, "", how) == 0;
}

/* The host's path, with all that is mounted in it, as a mount that is attached nowhere yet. `flags` say
 * whether the change is for all of that. */
static int copy_mount(int source, unsigned flags, struct mount_attr change)
{
    unsigned how = OPEN_TREE_CLONE | OPEN_TREE_CLOEXEC | AT_EMPTY_PATH | AT_RECURSIVE;
    int mount = source < 0 ? -1 : (int)syscall(SYS_open_tree, source, "", how);

    if (mount >= 0 && !change_mount(mount, flags, change))
        descriptor_close(&mount);
    return mount;
}

/* A new file system, attached nowhere yet. `options` has each name and then its value, and ends with NULL. */
static int make_mount(const char *type, const char *const *options, unsigned attributes)
{
    int system = (int)syscall(SYS_fsopen, type, FSOPEN_CLOEXEC);
    bool is_made = system >= 0;

    for (; is_made && *options; options += 2)
        is_made = syscall(SYS_fsconfig, system, FSCONFIG_SET_STRING, options[0], options[1], 0) == 0;
    is_made = is_made && syscall(SYS_fsconfig, system, FSCONFIG_CMD_CREATE, NULL, NULL, 0) == 0;

    int mount = is_made ? (int)syscall(SYS_fsmount, system, FSMOUNT_CLOEXEC, attributes) : -1;

    descriptor_close(&system);
    return mount;
}

static int make_empty_mount(const char *mode, uintmax_t size)
{
    char bytes[24], files[24];

    snprintf(bytes, sizeof bytes, "%ju", size);
    snprintf(files, sizeof files, "%ju", size / INODE_COST);
    return make_mount("tmpfs", (const char *[]){"mode", mode, "size", bytes, "nr_inodes", files, NULL},
                      HARMLESS);
}

bool mount_on_itself(const char *path, bool is_executable)
{
    int place = open_place(AT_FDCWD, path);
    int mount = copy_mount(place, 0, (struct mount_attr){.attr_set = is_executable ? 0 : MOUNT_ATTR_NOEXEC});
    bool is_mounted = attach(mount, place);

    descriptor_close(&mount);
    descriptor_close(&place);
    return is_mounted;
}

bool mounts_copy_writable(const struct strings *folders, struct descriptors *mounts, struct error *error)
{
    for (size_t i = 0; i < folders->count; i++) {
        int place = open_place(AT_FDCWD, folders->items[i]);
        int mount = descriptors_add(
            mounts, copy_mount(place, AT_RECURSIVE, (struct mount_attr){.attr_set = HARMLESS}));

        descriptor_close(&place);
        if (mount < 0)
            return fail_errno(error, "cannot put %s in the box", folders->items[i]);
    }
    return true;
}

static int make_place(int root, const char *path, bool is_folder);

static int make_parent(int root, const char *path)
{
    char *folder = folder_of(path);
    int parent = make_place(root, folder, true);

    free(folder);
    return parent;
}

/* Opens a path in the box, and first makes it if it is missing. */
static int make_place(int root, const char *path, bool is_folder)
{
    int place = open_place(root, path);

    if (place >= 0 || errno != ENOENT)
        return place;

    int parent = make_parent(root, path);
    bool is_made = parent >= 0
        && (is_folder ? mkdirat(parent, path_name(path), FOLDER_MODE)
                      : mknodat(parent, path_name(path), S_IFREG | FILE_MODE_SHARED, 0))
            == 0;
    descriptor_close(&parent);
    return is_made ? open_place(root, path) : -1;
}

/* Closes the mount. */
static bool put_mount(int root, const char *path, int mount)
{
    struct stat status;
    int place =
        mount >= 0 && fstat(mount, &status) == 0 ? make_place(root, path, S_ISDIR(status.st_mode)) : -1;
    bool is_mounted = attach(mount, place);

    descriptor_close(&place);
    descriptor_close(&mount);
    return is_mounted;
}

/* What the host mounts later would arrive writable, so a read-only folder takes none of it. A device may be a
 * link to another, as /dev/random often is, and no box can change the host's /dev. */
static bool show(int root, const struct mount_step *step)
{
    static const struct mount_attr changes[] = {
        [MOUNT_WRITE] = {.attr_set = HARMLESS},
        [MOUNT_READ] = {.attr_set = HARMLESS | MOUNT_ATTR_RDONLY, .propagation = MS_PRIVATE},
        [MOUNT_DEVICE] = {.attr_set = MOUNT_ATTR_NOSUID},
    };
    int source = step->action == MOUNT_DEVICE ? open(step->source, O_PATH | O_CLOEXEC)
                                              : open_place(AT_FDCWD, step->source);
    int mount = copy_mount(source, AT_RECURSIVE, changes[step->action]);

    descriptor_close(&source);
    return put_mount(root, step->path, mount);
}

/* A mount point cannot be removed or renamed. */
static bool pin_link(int root, const struct mount_step *step)
{
    int place = open_place_with(root, step->path, O_NOFOLLOW);
    int mount = copy_mount(place, 0, (struct mount_attr){.attr_set = HARMLESS | MOUNT_ATTR_RDONLY});
    bool is_mounted = attach(mount, place);

    descriptor_close(&mount);
    descriptor_close(&place);
    return is_mounted;
}

static bool cover(int root, const struct mount_step *step)
{
    return put_mount(root, step->path,
                     make_empty_mount(step->action == MOUNT_BARRED ? "0" : "755", step->size));
}

static bool make_terminals(int root, const struct mount_step *step)
{
    return put_mount(root, step->path,
                     make_mount("devpts", (const char *[]){"ptmxmode", "666", NULL},
                                MOUNT_ATTR_NOSUID | MOUNT_ATTR_NOEXEC));
}

static bool make_folder(int root, const struct mount_step *step)
{
    int folder = make_place(root, step->path, true);

    return folder >= 0 && close(folder) == 0;
}

static bool make_link(int root, const struct mount_step *step)
{
    int parent = make_parent(root, step->path);
    bool is_made = parent >= 0 && symlinkat(step->source, parent, path_name(step->path)) == 0;

    descriptor_close(&parent);
    return is_made;
}

static bool make_file(int root, const struct mount_step *step)
{
    mode_t mode = FILE_MODE_SHARED | (cursor_starts_with(step->content, "#!") ? S_IXUSR : 0);
    int parent = make_parent(root, step->path);
    int file = parent < 0
        ? -1
        : openat(parent, path_name(step->path), O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, mode);
    bool is_made = file >= 0 && file_write_all(file, step->content);

    descriptor_close(&file);
    descriptor_close(&parent);
    return is_made;
}

static bool seal(int root, const struct mount_step *step)
{
    int mount = open_place(root, step->path);
    bool is_sealed = mount >= 0 && change_mount(mount, 0, (struct mount_attr){.attr_set = MOUNT_ATTR_RDONLY});

    descriptor_close(&mount);
    return is_sealed;
}

static bool (*const takers[])(int root, const struct mount_step *step) = {
    [MOUNT_WRITE] = show,         [MOUNT_READ] = show,
    [MOUNT_DEVICE] = show,        [MOUNT_TERMINALS] = make_terminals,
    [MOUNT_EMPTY] = cover,        [MOUNT_BARRED] = cover,
    [MOUNT_FOLDER] = make_folder, [MOUNT_LINK] = make_link,
    [MOUNT_FILE] = make_file,     [MOUNT_SEAL] = seal,
    [MOUNT_PIN] = pin_link,
};

static bool take_steps(const struct box_plan *plan, int root, struct error *error)
{
    struct mounts mounts = {0};
    bool is_done = true;

    mounts_list(plan, &mounts);
    for (size_t i = 0; i < mounts.count; i++)
        if (takers[mounts.steps[i].action] == cover)
            mounts.steps[i].size = kernel_limits_temp_size(plan->limits, mounts.steps[i].path);
    for (const struct mount_step *step = mounts.steps; is_done && step < mounts.steps + mounts.count; step++)
        is_done =
            takers[step->action](root, step) || fail_errno(error, "cannot put %s in the box", step->path);
    mounts_free(&mounts);
    return is_done;
}

bool root_make(const struct box_plan *plan, struct error *error)
{
    int root = make_empty_mount("755", kernel_limits_temp_size(NULL, "/")),
        place = root < 0 ? -1 : open_place(AT_FDCWD, plan->root);
    bool is_made = (attach(root, place) || fail_errno(error, "cannot mount in a new namespace"))
        && take_steps(plan, root, error);

    descriptor_close(&place);
    descriptor_close(&root);
    return is_made;
}
