#include "launcher/scan/hard_links.h"

#include <errno.h>
#include <string.h>
#include <sys/file.h>
#include <unistd.h>

#include "launcher/scan/private_copy.h"
#include "lib/base/file.h"
#include "lib/base/memory.h"

/* A link that is made from outside changes no folder in here. So a small workspace has no record, and a
 * record lasts only for its day. */
enum { ENTRIES_BEFORE_RECORD = 10000, DAY_S = 24 * 60 * 60, RECORD_LIMIT = 1 << 30 };

struct linked_file {
    struct stat status;
    struct strings names;
};

struct search {
    const struct scope *scope;
    bool is_of_copy;
    struct table known;      /* the record's stamps */
    struct text record;      /* the next one: its day, and then stamps */
    struct walk_stamp stamp; /* of the folder at hand */
    struct table counted;    /* folders, since trees may overlap and a mount shows one twice */
    struct table files;      /* of struct linked_file */
    size_t entry_count;
    bool has_skipped, has_learnt;
};

static struct cursor bytes_of(const void *value, size_t size)
{
    return (struct cursor){value, size};
}

/* The owner may change a file's mode, whatever that is. */
static bool is_changeable_link(const struct stat *status)
{
    return S_ISREG(status->st_mode) && status->st_nlink > 1
        && (status->st_uid == geteuid() || status->st_mode & (S_IWGRP | S_IWOTH));
}

/* The box has other rights in each tree, and in a .git. So names count together only within one of those. */
static void note_name(struct search *search, const char *folder, const struct walk_entry *entry)
{
    const char *tree = scope_tree_of(search->scope, folder);
    char *path = format_string("%s/%s", folder, entry->name);
    uint64_t key[] = {(uint64_t)entry->status->st_dev, entry->status->st_ino, (uintptr_t)tree,
                      strstr(path + strlen(tree), "/.git/") != NULL};
    void **place = table_place(&search->files, bytes_of(key, sizeof key));
    struct linked_file *file = *place ? *place : allocate(sizeof *file);

    *place = file;
    if (entry->status->st_nlink > file->status.st_nlink)
        file->status = *entry->status;
    strings_adopt(&file->names, path);
}

static void note_folder(void *owner, const char *path, struct walk_entry *entries, size_t count)
{
    struct search *search = owner;
    uint64_t identity[] = {search->stamp.disk, search->stamp.inode};
    bool is_passed_over = (search->is_of_copy && !scope_is_granted(search->scope, path))
        || table_put(&search->counted, bytes_of(identity, sizeof identity), search);
    bool is_known = count && !entries->status, is_clean = count && search->stamp.changed_ns;

    for (size_t i = 0; is_passed_over && i < count; i++)
        entries[i].is_skipped = true;
    if (is_passed_over)
        return;
    for (size_t i = 0; !is_known && i < count; i++) {
        bool is_link = is_changeable_link(entries[i].status);

        if (is_link)
            note_name(search, path, &entries[i]);
        is_clean &= !is_link && entries[i].status->st_mode;
    }
    if (is_clean)
        text_add_bytes(&search->record, bytes_of(&search->stamp, sizeof search->stamp));
    search->entry_count += count;
    search->has_skipped |= is_known;
    search->has_learnt |= is_clean && !is_known;
}

/* The scan that follows reports it. */
static void pass_unseen(void *owner, const char *path)
{
}

static void search_trees(struct search *search, struct walk_memory *memory)
{
    struct walk_visitor visitor = {note_folder,
                                   pass_unseen,
                                   search,
                                   .wants_status = true,
                                   .remembers = memory,
                                   .known = &search->known,
                                   .stamp = &search->stamp};

    for (size_t i = 0; i < search->scope->trees.count; i++)
        walk(search->scope->trees.items[i], &visitor);
}

static void free_file(void *file)
{
    strings_free(&((struct linked_file *)file)->names);
    free(file);
}

static void search_free(struct search *search)
{
    table_free(&search->known, NULL);
    table_free(&search->counted, NULL);
    table_free(&search->files, free_file);
    text_free(&search->record);
}

static struct search search_begin(const struct scope *scope, bool is_of_copy)
{
    struct search search = {scope, is_of_copy};
    int64_t day = time(NULL) / DAY_S;

    text_add_bytes(&search.record, bytes_of(&day, sizeof day));
    return search;
}

static void read_record(struct search *search, int fd)
{
    struct text saved = {0};
    size_t start = search->record.size, size = sizeof(struct walk_stamp);

    if (lseek(fd, 0, SEEK_SET) == 0 && file_read_descriptor(fd, "", RECORD_LIMIT, &saved, NULL)
        && saved.size >= start && memcmp(saved.data, search->record.data, start) == 0)
        for (size_t at = start; at + size <= saved.size; at += size)
            table_put(&search->known, bytes_of(saved.data + at, size), search);
    text_free(&saved);
}

/* Each stamp is true by itself, so a record that is cut short, or mixed with another run's, only costs time.
 */
static bool write_record(const struct search *search, int fd)
{
    return ftruncate(fd, 0) == 0 && lseek(fd, 0, SEEK_SET) == 0
        && file_write_all(fd, text_cursor(&search->record));
}

/* Those with a name that the search has not met, allocated and ending with NULL. */
static struct linked_file **list_shared(const struct search *search)
{
    void **files = table_values(&search->files);
    struct linked_file **shared = allocate((search->files.count + 1) * sizeof(void *)), **end = shared;

    for (size_t i = 0; i < search->files.count; i++) {
        struct linked_file *file = files[i];

        if (file->names.count < file->status.st_nlink)
            *end++ = file;
    }
    free(files);
    return shared;
}

/* A file's names in here stay links to one another. */
static bool copy_all(struct linked_file **shared, struct error *error)
{
    const char *example = NULL, *failed = NULL;
    size_t count = 0;

    for (; *shared && !failed; shared++) {
        const struct strings *names = &(*shared)->names;
        const char *copy = NULL;

        for (size_t i = 0; i < names->count && !failed; i++) {
            if (private_copy_make(names->items[i], &(*shared)->status, copy)) {
                example = copy = names->items[i];
                count++;
            } else if (errno != ENOENT && errno != EROFS) {
                failed = names->items[i];
            }
        }
    }
    if (failed)
        fail(error,
             "nothing was run: %.*s is a hard link to a file outside, which the box could change through it, "
             "and "
             "it cannot be replaced by a copy (%s). Fix that, remove the link, or use --ephemeral",
             (int)strcspn(failed, "\n"), failed, strerror(errno));
    if (count)
        tell_user("replaced %zu hard link%s by %s, so that the box cannot change files outside: %.*s%s",
                  count, count == 1 ? "" : "s", count == 1 ? "a copy" : "copies", (int)strcspn(example, "\n"),
                  example, count == 1 ? "" : " and others");
    return !failed;
}

bool hard_links_separate(const struct scope *scope, bool is_of_copy, struct hard_link_files files,
                         struct walk_memory *memory, struct error *error)
{
    struct search search = search_begin(scope, is_of_copy);

    read_record(&search, files.record);
    search_trees(&search, memory);

    struct linked_file **shared = list_shared(&search);
    /* The missing names may lie in folders that were skipped. */
    if (*shared && search.has_skipped) {
        free(shared);
        search_free(&search);
        search = search_begin(scope, is_of_copy);
        search_trees(&search, memory);
        shared = list_shared(&search);
    }
    if (search.has_learnt && search.entry_count > ENTRIES_BEFORE_RECORD)
        write_record(&search, files.record);

    bool is_done = !*shared
        || (flock(files.lock, LOCK_EX) == 0
                ? copy_all(shared, error)
                : fail_errno(error, "cannot lock the state folder, so nothing was run"));
    flock(files.lock, LOCK_UN);
    if (is_of_copy)
        walk_memory_free(memory); /* it lacks the workspace */
    free(shared);
    search_free(&search);
    return is_done;
}
