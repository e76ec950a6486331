#include "lib/log/store.h"

#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <stdio.h>
#include <string.h>
#include <sys/file.h>
#include <sys/stat.h>
#include <unistd.h>

#include "lib/base/file.h"
#include "lib/base/memory.h"

#define SUFFIX ".jsonl"
#define RUN_NAME "run-%06" PRIu64

enum { COUNTER_LIMIT = 32, KEY_FILE_LIMIT = 64 * 1024 };

/* The highest run number among the names in the folder, or 0. */
static uint64_t newest_run(const char *logs)
{
    struct strings names = {0};
    uint64_t newest = 0, run;

    folder_list(logs, &names);
    for (size_t i = 0; i < names.count; i++) {
        struct cursor name = cursor_of(names.items[i]);

        if (cursor_skip(&name, "run-")
            && cursor_to_number(cursor_take_while(&name, byte_is_digit), 10, UINT32_MAX, &run)
            && cursor_equals(name, SUFFIX) && run > newest)
            newest = run;
    }
    strings_free(&names);
    return newest;
}

/* The counter is outside the folder of logs, so that deleting the newest of them still leaves a gap. */
static int open_counter(const struct places *places, int flags)
{
    char *path = format_string("%s/last-run", places->state);
    int fd = open(path, flags | O_CLOEXEC, 0600);

    free(path);
    return fd;
}

static uint64_t read_counter(const struct places *places, int fd)
{
    struct text content = {0};
    uint64_t run;

    if (!file_read_descriptor(fd, "", COUNTER_LIMIT, &content, NULL)
        || !cursor_to_number(cursor_trim(text_cursor(&content)), 10, UINT32_MAX, &run))
        run = newest_run(places->logs);
    text_free(&content);
    return run;
}

uint64_t store_last_run(const struct places *places)
{
    int fd = open_counter(places, O_RDONLY);
    uint64_t run = read_counter(places, fd);

    if (fd >= 0)
        close(fd);
    return run;
}

static bool write_counter(int fd, uint64_t run)
{
    char digits[COUNTER_LIMIT];
    int size = snprintf(digits, sizeof digits, "%" PRIu64 "\n", run);

    return pwrite(fd, digits, size, 0) == size && ftruncate(fd, size) == 0;
}

bool store_number_run(const struct places *places,
                      bool (*start)(void *owner, uint64_t run, struct error *error), void *owner,
                      struct error *error)
{
    if (!folder_make(places->state, error))
        return false;

    int fd = open_counter(places, O_RDWR | O_CREAT);
    bool is_locked = fd >= 0 && flock(fd, LOCK_EX) == 0;
    uint64_t last = is_locked ? read_counter(places, fd) : 0;
    bool done = is_locked && write_counter(fd, last + 1);

    if (!done)
        fail_errno(error, "cannot number this run in %s", places->state);
    else if (!(done = start(owner, last + 1, error)))
        write_counter(fd, last);
    if (fd >= 0)
        close(fd);
    return done;
}

static struct cursor stem_of(const char *path)
{
    struct cursor stem = cursor_of(path);

    return cursor_ends_with(stem, SUFFIX) ? cursor_take_at_most(&stem, stem.size - strlen(SUFFIX)) : stem;
}

char *store_path(const char *logs, const char *chosen, uint64_t run, uint64_t part)
{
    struct text path = {0};

    if (chosen && part == 1)
        return copy_string(chosen);
    if (chosen)
        text_printf(&path, "%.*s." RUN_NAME, CURSOR_FORMAT(stem_of(chosen)), run);
    else
        text_printf(&path, "%s/" RUN_NAME, logs, run);
    if (part > 1)
        text_printf(&path, ".%" PRIu64, part);
    text_add(&path, SUFFIX);
    return text_release(&path);
}

static int create_new(const char *path)
{
    return open(path, O_WRONLY | O_CREAT | O_EXCL | O_APPEND | O_CLOEXEC, 0600);
}

/* The new name is claimed first, since rename() would overwrite. */
static bool move_aside(const char *path, struct error *error)
{
    struct stat status;
    char *aside = NULL;
    int fd = -1;

    if (lstat(path, &status) == 0 && !S_ISREG(status.st_mode))
        return fail(error, "%s is not a regular file; give the log a path of its own", path);
    for (unsigned number = 1; fd < 0 && (number == 1 || errno == EEXIST); number++) {
        free(aside);
        aside = format_string("%.*s.old-%u" SUFFIX, CURSOR_FORMAT(stem_of(path)), number);
        fd = create_new(aside);
    }

    bool moved = fd >= 0 && rename(path, aside) == 0;
    bool is_clear = moved || errno == ENOENT || fail_errno(error, "cannot move the earlier %s aside", path);
    if (fd >= 0) {
        close(fd);
        if (!moved)
            unlink(aside);
    }
    free(aside);
    return is_clear;
}

int store_create(const char *path, struct error *error)
{
    char *folder = folder_of(path);
    bool may_try = folder_make(folder, error);
    int fd = -1;

    while (may_try && (fd = create_new(path)) < 0)
        may_try =
            errno == EEXIST ? move_aside(path, error) : fail_errno(error, "cannot write the log %s", path);
    free(folder);
    return fd;
}

void store_list(const char *folder, struct strings *paths)
{
    struct strings names = {0};

    folder_list(folder, &names);
    for (size_t i = 0; i < names.count; i++)
        if (cursor_ends_with(cursor_of(names.items[i]), SUFFIX))
            strings_printf(paths, "%s/%s", folder, names.items[i]);
    strings_free(&names);
}

char *store_newest(const struct places *places, struct error *error)
{
    uint64_t run = newest_run(places->logs);

    if (run)
        return store_path(places->logs, NULL, run, 1);
    fail(error, "there is no log in %s yet; name a log file, or a project with --project", places->logs);
    return NULL;
}

static char *signer_path(const struct places *places)
{
    return format_string("%s/log-signing-key.pem", places->shared_state);
}

struct signer *store_open_signer(const struct places *places, struct error *error)
{
    char *path = signer_path(places);
    struct signer *signer = signer_open(path, error);

    free(path);
    return signer;
}

bool store_read_signer(const struct places *places, const char *path, struct signer **signer,
                       struct error *error)
{
    char *file = path ? copy_string(path) : signer_path(places);
    struct text pem = {0};
    bool done;

    if (file_read(file, KEY_FILE_LIMIT, &pem, error)) {
        *signer = signer_parse(text_string(&pem), error);
        done = *signer || fail_within(error, "%s", file);
    } else {
        *signer = NULL;
        done = !path && errno == ENOENT;
    }
    text_wipe(&pem);
    free(file);
    return done;
}
