#include "launcher/ephemeral/kept.h"

#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <string.h>
#include <sys/file.h>
#include <unistd.h>

#include "launcher/os/path.h"
#include "launcher/removal/removal.h"
#include "lib/base/file.h"
#include "lib/base/memory.h"
#include "lib/base/random.h"
#include "lib/process/process.h"

enum { ID_SIZE = 8, RECORD_LIMIT = 1 << 20, ABANDONED_AFTER_SECONDS = 60 };

static void set_id(struct kept_run *run, const struct places *places, uint32_t number)
{
    char *named = format_string("%s/ephemeral", places->shared_state),
         *real = path_resolve(named, NULL, NULL);

    run->id = format_string("%0*x", ID_SIZE, number);
    run->folder = format_string("%s/%s", real ? real : named, run->id);
    run->copies = format_string("%s/live", run->folder);
    run->user_home = copy_string(places->home);
    free(real);
    free(named);
}

void kept_list(const struct places *places, struct strings *ids)
{
    char *folder = format_string("%s/ephemeral", places->shared_state);

    folder_list(folder, ids);
    free(folder);
}

bool kept_lock(struct kept_run *run, struct error *error)
{
    run->lock = open(run->folder, O_RDONLY | O_DIRECTORY | O_CLOEXEC);
    if (run->lock >= 0 && flock(run->lock, LOCK_EX | LOCK_NB) == 0)
        return true;
    return errno == EWOULDBLOCK ? fail(error, "ephemeral run %s is in use; end it first", run->id)
                                : fail_errno(error, "cannot lock %s", run->folder);
}

static bool write_part(const struct kept_run *run, const char *name, const struct text *content,
                       struct error *error)
{
    int fd = openat(run->lock, name, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0600);
    bool written = (fd >= 0 && file_write_all(fd, text_cursor(content)))
        || fail_errno(error, "cannot write %s/%s", run->folder, name);

    descriptor_close(&fd);
    return written;
}

/* Paths need not be UTF-8, so the record is a list of words that each end in a NUL. */
bool kept_save(const struct kept_run *run, struct error *error)
{
    struct text record = {0};

    text_printf(&record, "%s%c%s%c%s%c%s%c", run->is_overlay ? "overlay" : "copy", 0,
                run->project ? run->project : "", 0, run->command, 0, run->workspace, 0);
    for (size_t i = 0; i < run->trees.count; i++)
        text_printf(&record, "%s%c", run->trees.items[i], 0);

    bool saved = write_part(run, "record", &record, error);
    text_free(&record);
    return saved;
}

static void take_record(struct kept_run *run, struct cursor record)
{
    char **const fields[] = {&run->project, &run->command, &run->workspace};
    struct cursor word;

    run->is_overlay = cursor_take_item(&record, '\0', &word) && cursor_equals(word, "overlay");
    for (size_t i = 0; i < COUNT_OF(fields); i++)
        *fields[i] = cursor_take_item(&record, '\0', &word) && word.size ? cursor_copy(word) : NULL;
    while (cursor_take_item(&record, '\0', &word))
        strings_adopt(&run->trees, cursor_copy(word));
}

bool kept_read(struct kept_run *run, const struct places *places, const char *id, struct error *error)
{
    struct cursor typed = cursor_trim(cursor_of(id));
    struct text record = {0};
    struct stat status;
    uint64_t number;

    if (typed.size != ID_SIZE || !cursor_to_number(typed, 16, UINT32_MAX, &number))
        return fail(error, "\"%.40s\" is not the id of an ephemeral run; dsh-airlock --kept lists them", id);
    set_id(run, places, (uint32_t)number);

    char *path = format_string("%s/record", run->folder);
    bool is_read = file_read(path, RECORD_LIMIT, &record, error);
    if (!is_read && errno == ENOENT)
        fail(error, "no ephemeral run %s is kept; dsh-airlock --kept lists them", run->id);
    take_record(run, text_cursor(&record));
    run->started = stat(path, &status) == 0 ? status.st_mtime : 0;
    free(path);
    text_free(&record);
    return is_read
        && ((run->command && run->workspace && run->trees.count)
            || fail(error, "the record of %s is damaged; its files are in %s", run->id, run->folder));
}

/* A launcher that was killed while it made or removed a copy leaves a folder with no record. */
static void clear_abandoned(const struct places *places)
{
    struct strings ids = {0};
    struct stat status;

    kept_list(places, &ids);
    for (size_t i = 0; i < ids.count; i++) {
        struct kept_run run = {0};

        if (!kept_read(&run, places, ids.items[i], NULL) && run.folder && stat(run.folder, &status) == 0
            && status.st_mtime < time(NULL) - ABANDONED_AFTER_SECONDS && kept_lock(&run, NULL)
            && faccessat(run.lock, "record", F_OK, 0) != 0 && errno == ENOENT)
            path_remove_tree(run.folder);
        kept_free(&run);
    }
    strings_free(&ids);
}

bool kept_create(struct kept_run *run, const struct places *places, struct error *error)
{
    uint32_t number;

    clear_abandoned(places);
    random_bytes(&number, sizeof number);
    set_id(run, places, number);
    run->project = copy_string(places->project);

    char *parent = folder_of(run->folder);
    bool made = folder_make(parent, error)
        && (mkdir(run->folder, 0700) == 0 || fail_errno(error, "cannot make the folder %s", run->folder));
    free(parent);
    if (!made || !kept_lock(run, error))
        return false;

    /* A helper can make no name beside the record. */
    return write_part(run, "original", &(struct text){0}, error)
        && write_part(run, "copied", &(struct text){0}, error);
}

bool kept_close_copy(struct kept_run *run, struct error *error)
{
    if (renameat(run->lock, "live", run->lock, "kept") != 0 && errno != ENOENT)
        return fail_errno(error, "cannot rename %s", run->copies);
    replace_string(&run->copies, format_string("%s/kept", run->folder));

    char *scratch = format_string("%s/scratch", run->folder);
    path_remove_tree(scratch);
    free(scratch);
    return true;
}

bool kept_remove(struct kept_run *run, struct error *error)
{
    unlinkat(run->lock, "record", 0);

    bool is_gone = path_remove_tree(run->folder);
    unlinkat(run->lock, "record", 0); /* the helper could have made one */
    return is_gone
        || fail(error, "some of %s could not be deleted; remove that folder yourself", run->folder);
}

void kept_free(struct kept_run *run)
{
    if (run->lock > 0)
        close(run->lock);
    free(run->id);
    free(run->folder);
    free(run->copies);
    free(run->project);
    free(run->command);
    free(run->workspace);
    strings_free(&run->trees);
    free(run->user_home);
}
