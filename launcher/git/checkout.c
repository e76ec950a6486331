#include "launcher/git/checkout.h"

#include <errno.h>
#include <string.h>
#include <unistd.h>

#include "lib/base/file.h"
#include "lib/base/memory.h"

enum { UNREADABLE_LIMIT = 1000 };

struct strings git_unreadable_files;

bool git_path_read(const char *path, size_t limit, struct text *content)
{
    bool is_read = path_read(path, limit, content);

    if (!is_read && (errno == EACCES || errno == EPERM) && !strings_contain(&git_unreadable_files, path)
        && git_unreadable_files.count < UNREADABLE_LIMIT)
        strings_add(&git_unreadable_files, path);
    return is_read;
}

bool git_file_read(const char *folder, const char *name, struct text *content)
{
    char *path = format_string("%s/%s", folder, name);
    bool is_read = git_path_read(path, GIT_FILE_LIMIT, content);

    free(path);
    return is_read;
}

void git_config_read(struct git_config *config, const char *path)
{
    struct text content = {0};

    if (git_path_read(path, GIT_FILE_LIMIT, &content))
        git_config_parse(config, text_cursor(&content));
    text_free(&content);
}

char *git_pointer_target(const char *path)
{
    struct text content = {0};
    struct stat status;

    if (path_status(path, &status) && S_ISLNK(status.st_mode))
        return path_resolve(path, NULL, NULL);

    bool is_read = git_path_read(path, GIT_FILE_LIMIT, &content);
    struct cursor line = text_cursor(&content);
    cursor_skip(&line, "gitdir: ");
    while (cursor_ends_with(line, "\n") || cursor_ends_with(line, "\r"))
        line.size--;

    char *folder = folder_of(path), *target = is_read && line.size ? path_resolve_from(folder, line) : NULL;
    free(folder);
    text_free(&content);
    return target;
}

char *git_pointer_in(const char *folder, const char *name)
{
    char *path = format_string("%s/%s", folder, name), *target = git_pointer_target(path);

    free(path);
    return target;
}

void git_checkout_open_bare(struct git_checkout *checkout, const char *git_folder)
{
    char *common = git_pointer_in(git_folder, "commondir");

    *checkout =
        (struct git_checkout){NULL, copy_string(git_folder), common ? common : copy_string(git_folder)};
}

bool git_checkout_open(struct git_checkout *checkout, const char *work_tree)
{
    char *path = format_string("%s/.git", strcmp(work_tree, "/") == 0 ? "" : work_tree);
    struct stat status;
    char *git_folder = lstat(path, &status) != 0 ? NULL
        : S_ISDIR(status.st_mode)                ? path_resolve(path, NULL, NULL)
                                                 : git_pointer_target(path);

    *checkout = (struct git_checkout){0};
    if (git_folder) {
        git_checkout_open_bare(checkout, git_folder);
        checkout->work_tree = copy_string(work_tree);
    }
    free(git_folder);
    free(path);
    return checkout->work_tree != NULL;
}

bool git_checkout_open_above(struct git_checkout *checkout, const char *folder)
{
    char *above = folder_of(folder);
    bool is_found = git_checkout_open(checkout, above)
        || (strcmp(above, "/") != 0 && git_checkout_open_above(checkout, above));

    free(above);
    return is_found;
}

void git_checkout_free(struct git_checkout *checkout)
{
    free(checkout->work_tree);
    free(checkout->git_folder);
    free(checkout->common);
}
