#include "proxy/console/directory.h"

#include <errno.h>
#include <fcntl.h>
#include <sys/file.h>
#include <unistd.h>

#include "lib/base/file.h"
#include "lib/base/memory.h"

enum { ENTRY_SIZE_LIMIT = 16 * 1024 };

static char *directory_path(const struct places *places)
{
    return format_string("%s/consoles", places->shared_state);
}

/* Entries are numbered files that are used again and never removed, so no two programs race over a name. */
static int take_free_entry(const char *folder)
{
    for (unsigned number = 0;; number++) {
        char *path = format_string("%s/%u", folder, number);
        int fd = open(path, O_WRONLY | O_CREAT | O_CLOEXEC, 0600);

        free(path);
        if (fd < 0 || flock(fd, LOCK_EX | LOCK_NB) == 0 || errno != EWOULDBLOCK)
            return fd;
        close(fd);
    }
}

int directory_enter(const struct places *places, const char *url, const char *title, struct error *error)
{
    char *folder = directory_path(places);
    char *entry = format_string("%s\n%s\n%s", url, places->project ? places->project : "", title);
    int fd = folder_make(folder, NULL) ? take_free_entry(folder) : -1;

    if (fd < 0 || ftruncate(fd, 0) != 0 || !file_write_all(fd, cursor_of(entry))) {
        fail_errno(error, "cannot write in %s", folder);
        close(fd);
        fd = -1;
    }
    free(entry);
    free(folder);
    return fd;
}

static void read_if_held(const char *path, struct text *entry)
{
    int fd = open(path, O_RDONLY | O_CLOEXEC);

    if (fd < 0)
        return;
    if (flock(fd, LOCK_SH | LOCK_NB) != 0)
        BEST_EFFORT(file_read_descriptor(fd, path, ENTRY_SIZE_LIMIT, entry, NULL));
    close(fd);
}

void directory_list(const struct places *places, struct strings *urls, struct strings *titles)
{
    char *folder = directory_path(places);
    struct strings names = {0};

    folder_list(folder, &names);
    for (size_t i = 0; i < names.count; i++) {
        char *path = format_string("%s/%s", folder, names.items[i]);
        struct text entry = {0};
        struct cursor url, project;

        read_if_held(path, &entry);

        struct cursor rest = text_cursor(&entry);
        if (cursor_take_until(&rest, "\n", &url) && cursor_take_until(&rest, "\n", &project)
            && (!places->project || cursor_equals(project, places->project))) {
            strings_adopt(urls, cursor_copy(url));
            strings_adopt(titles, cursor_copy(rest));
        }
        text_free(&entry);
        free(path);
    }
    strings_free(&names);
    free(folder);
}
