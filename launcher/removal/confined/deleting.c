#include "launcher/removal/confined/deleting.h"

#include <dirent.h>
#include <fcntl.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "launcher/os/locks.h"
#include "launcher/os/path.h"
#include "lib/base/random.h"

/* Deeper than any copy that we make: before Linux 5.19 a confined helper can move nothing to the top. */
enum { OPEN_FOLDER_LIMIT = 128 };

struct removal {
    int top;
    dev_t disk;
    unsigned moved;
};

static void remove_entry(struct removal *removal, int folder, const char *name, unsigned depth);

/* Closes `fd`. A disk may skip entries of a folder that changes while it is read, so the names come first. */
static void empty_folder(struct removal *removal, int fd, unsigned depth)
{
    DIR *folder = fdopendir(fd);
    struct strings names = {0};

    for (struct dirent *entry; folder && (entry = readdir(folder));)
        if (strcmp(entry->d_name, ".") != 0 && strcmp(entry->d_name, "..") != 0)
            strings_add(&names, entry->d_name);
    for (size_t i = 0; i < names.count; i++)
        remove_entry(removal, fd, names.items[i], depth);
    strings_free(&names);
    if (folder)
        closedir(folder);
    else
        close(fd);
}

/* The box may have locked it. Fails for a link, and for a folder on another disk. */
static int open_to_empty(int folder, const char *name, dev_t disk)
{
    struct stat status;

    if (fstatat(folder, name, &status, AT_SYMLINK_NOFOLLOW) != 0 || !S_ISDIR(status.st_mode)
        || status.st_dev != disk)
        return -1;
    if ((status.st_mode & S_IRWXU) != S_IRWXU && fchmodat(folder, name, S_IRWXU, AT_SYMLINK_NOFOLLOW) != 0)
        return -1;
    return openat(folder, name, O_RDONLY | O_DIRECTORY | O_NOFOLLOW | O_CLOEXEC);
}

/* What lies very deep is moved to the top for another round, so that few folders are open at once. */
static void remove_entry(struct removal *removal, int folder, const char *name, unsigned depth)
{
    if (unlinkat(folder, name, 0) == 0)
        return;
    locks_lift(folder, name);

    int fd = unlinkat(folder, name, 0) == 0 ? -1 : open_to_empty(folder, name, removal->disk);
    if (fd >= 0 && depth < OPEN_FOLDER_LIMIT) {
        empty_folder(removal, fd, depth + 1);
        unlinkat(folder, name, AT_REMOVEDIR);
    } else if (fd >= 0) {
        char *token = random_token();

        removal->moved += renameat(folder, name, removal->top, token) == 0;
        close(fd);
        free(token);
    }
}

void delete_tree(const char *path)
{
    int parent = path_open_parent(path);
    struct stat status;

    if (parent < 0)
        return;
    for (bool is_left = path_status(path, &status); is_left;) {
        struct removal removal = {open_to_empty(parent, path_name(path), status.st_dev), status.st_dev};

        if (removal.top >= 0)
            empty_folder(&removal, removal.top, 0);
        is_left = removal.moved > 0;
    }
    unlinkat(parent, path_name(path), AT_REMOVEDIR);
    close(parent);
}
