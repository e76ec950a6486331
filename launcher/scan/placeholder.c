#include "launcher/scan/placeholder.h"

#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <string.h>
#include <sys/file.h>
#include <unistd.h>

#include "launcher/git/checkout.h"
#include "lib/base/file.h"
#include "lib/base/memory.h"
#include "lib/base/random.h"

#define REMARK                                                                                               \
    "# dsh-airlock keeps this place while a box runs, since git would obey what the box put here.\n"

/* A folder holds one file, which has git ignore it all. */
static char *file_of(const char *path, bool is_folder)
{
    return format_string("%s%s", path, is_folder ? "/.gitignore" : "");
}

static const char *content_of(bool is_folder)
{
    return is_folder ? REMARK "*\n" : REMARK;
}

static void discard(const char *path, bool is_folder)
{
    char *file = file_of(path, is_folder);

    path_remove(file, 0);
    if (is_folder)
        path_remove(path, AT_REMOVEDIR);
    free(file);
}

/* It appears whole, so that a run which starts beside this one knows it. */
static void create(const char *path, bool is_folder)
{
    char *token = random_token(), *draft = format_string("%s.%.8s", path, token),
         *file = file_of(draft, is_folder);
    int folder = path_open_parent(path);

    if (is_folder)
        mkdirat(folder, path_name(draft), ACCESSPERMS);
    /* A link replaces nothing, but folders and some disks have none. */
    if (path_create(file, cursor_of(content_of(is_folder)), DEFFILEMODE)
        && linkat(folder, path_name(draft), folder, path_name(path), 0) != 0 && errno != EEXIST)
        path_rename(draft, path_name(path));
    discard(draft, is_folder);
    descriptor_close(&folder);
    free(file);
    free(draft);
    free(token);
}

/* Its file, locked; or -1 if it is no placeholder. */
static int open_locked(const char *path, int lock, bool *is_folder)
{
    struct text content = {0};
    struct stat status;

    *is_folder = path_status(path, &status) && S_ISDIR(status.st_mode);

    char *file = file_of(path, *is_folder);
    int fd = path_open(file);
    if (fd >= 0
        && !(file_read_descriptor(fd, file, sizeof REMARK + 2, &content, NULL)
             && strcmp(text_string(&content), content_of(*is_folder)) == 0 && flock(fd, lock | LOCK_NB) == 0))
        descriptor_close(&fd);
    text_free(&content);
    free(file);
    return fd;
}

/* A file cannot have itself ignored, so a line in the repository's info/exclude keeps it out of commits. */
static void set_excluded(const char *path, bool is_excluded)
{
    struct git_checkout checkout = {0};
    struct text lines = {0}, content = {0}, changed = {0};

    if (!git_checkout_open_above(&checkout, path))
        return;
    text_add(&lines, "\n" REMARK);
    git_add_pattern(&lines, cursor_of(path + strlen(checkout.work_tree)));
    text_add(&lines, "\n");

    char *file = format_string("%s/info/exclude", checkout.common),
         *draft = format_string("%s.airlock", file);
    bool is_read = path_read(file, GIT_FILE_LIMIT, &content);
    struct cursor rest = text_cursor(&content), before = {0};
    bool is_there = cursor_take_until(&rest, lines.data, &before);
    text_printf(&changed, "%.*s%.*s%s", CURSOR_FORMAT(before), CURSOR_FORMAT(rest),
                is_excluded ? lines.data : "");
    if (is_read && is_there != is_excluded && path_create(draft, text_cursor(&changed), DEFFILEMODE))
        path_rename(draft, "exclude");
    free(draft);
    free(file);
    text_free(&changed);
    text_free(&content);
    text_free(&lines);
    git_checkout_free(&checkout);
}

static void make_way(const char *path, struct strings *made)
{
    char *above = folder_of(path);
    struct stat status;

    if (!path_status(above, &status) && strcmp(above, "/") != 0) {
        make_way(above, made);

        int folder = path_open_parent(above);
        if (mkdirat(folder, path_name(above), ACCESSPERMS) == 0)
            strings_add(made, above);
        descriptor_close(&folder);
    }
    free(above);
}

void placeholder_make(const char *path, bool is_folder, struct strings *made, struct descriptors *held)
{
    struct stat status;

    if (!path_status(path, &status)) {
        make_way(path, made);
        if (!is_folder)
            set_excluded(path, true);
        create(path, is_folder);
    }
    if (descriptors_add(held, open_locked(path, LOCK_SH, &is_folder)) >= 0)
        strings_add(made, path);
}

void placeholder_remove(const char *path)
{
    bool is_folder;
    int fd = open_locked(path, LOCK_EX, &is_folder),
        shared = fd < 0 ? open_locked(path, LOCK_SH, &is_folder) : -1;

    if (fd >= 0)
        discard(path, is_folder);
    if (is_folder)
        path_remove(path, AT_REMOVEDIR);
    else if (shared < 0)
        set_excluded(path, false);
    descriptor_close(&shared);
    descriptor_close(&fd);
}
