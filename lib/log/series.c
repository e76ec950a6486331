#include "lib/log/series.h"

#include <inttypes.h>
#include <sys/stat.h>
#include <unistd.h>

#include "lib/base/memory.h"
#include "lib/log/store.h"

static void append(struct series *series, struct log_file *file)
{
    series->files = grow_array(series->files, series->count, sizeof(void *));
    series->files[series->count++] = file;
}

/* A file that the series has already, under any name, is passed over. */
static bool add_file(struct series *series, const char *path, struct error *error)
{
    struct stat status;

    if (stat(path, &status) != 0)
        return fail_errno(error, "cannot read %s", path);

    uint64_t identity[] = {status.st_dev, status.st_ino};
    if (table_put(&series->identities, (struct cursor){(char *)identity, sizeof identity}, series))
        return true;

    struct log_file *file = log_file_open(path, error);
    if (file)
        append(series, file);
    return file != NULL;
}

bool series_add(struct series *series, const char *path, struct error *error)
{
    struct strings paths = {0};
    struct stat status;

    if (stat(path, &status) != 0 || !S_ISDIR(status.st_mode))
        return add_file(series, path, error);
    store_list(path, &paths);

    bool done =
        paths.count
        || fail(
            error,
            "there is no log in %s; name the folder that holds the .jsonl files, such as a bundle's logs/",
            path);
    for (size_t i = 0; done && i < paths.count; i++)
        done = add_file(series, paths.items[i], error);
    strings_free(&paths);
    return done;
}

bool series_add_run(struct series *series, const char *path, const char *label, struct error *error)
{
    size_t first = series->count;
    bool done = series_add(series, path, error);

    for (size_t i = first; done && i < series->count; i++) {
        struct log_file *file = series->files[i];

        file->label = copy_string(label);
        if (file->next_path && access(file->next_path, F_OK) == 0)
            done = add_file(series, file->next_path, error);
    }
    return done;
}

bool series_add_newest(struct series *series, const struct places *places, struct error *error)
{
    char *newest = store_newest(places, error);
    bool done = newest && series_add_run(series, newest, NULL, error);

    free(newest);
    return done;
}

bool series_add_project(struct series *series, const struct places *places, struct error *error)
{
    series->first_run = 1;
    series->last_run = store_last_run(places);
    return series_add_newest(series, places, error) && series_add(series, places->logs, error);
}

static int compare_files(const void *left, const void *right)
{
    return log_file_compare(*(struct log_file *const *)left, *(struct log_file *const *)right);
}

static void sort(struct series *series)
{
    if (series->count)
        qsort(series->files, series->count, sizeof(void *), compare_files);
}

/* Among one project's files, the number of the first run that reaches `since`. */
static uint64_t first_run_since(const struct series *series, size_t from, size_t to, int64_t since)
{
    for (size_t i = from; i < to; i++)
        if (series->files[i]->start.run && !log_file_ends_before(series->files[i], since))
            return series->files[i]->start.run;
    return UINT64_MAX;
}

void series_keep_since(struct series *series, int64_t since)
{
    sort(series);

    struct series all = *series;
    series->files = NULL;
    series->count = 0;
    for (size_t from = 0, to = 0; from < all.count; from = to) {
        while (to < all.count && log_file_shares_numbering(all.files[from], all.files[to]))
            to++;

        uint64_t first = first_run_since(&all, from, to, since);
        for (size_t i = from; i < to; i++) {
            uint64_t run = all.files[i]->start.run;

            if (run ? run >= first : !log_file_ends_before(all.files[i], since)) {
                append(series, all.files[i]);
            } else {
                series->first_run = run >= series->first_run ? run + 1 : series->first_run;
                log_file_free(all.files[i]);
            }
        }
    }
    free(all.files);
}

static void add_missing_runs(struct series *series, uint64_t first, uint64_t last)
{
    if (first == last)
        strings_printf(&series->gaps, "run %" PRIu64, first);
    else if (first < last)
        strings_printf(&series->gaps, "runs %" PRIu64 " to %" PRIu64, first, last);
}

static void find_gaps(struct series *series)
{
    const struct log_file *before = NULL;
    uint64_t highest = 0;

    for (size_t i = 0; i < series->count; i++) {
        const struct log_file *file = series->files[i];
        const struct record *start = &file->start;
        bool follows = before && log_file_shares_numbering(before, file);

        if (!start->run)
            continue;
        if (!series->is_selection && (follows || (!before && series->last_run)))
            add_missing_runs(series, follows ? before->start.run + 1 : series->first_run, start->run - 1);
        if (start->part > 1
            && !(follows && before->start.run == start->run && before->start.part + 1 >= start->part))
            strings_printf(&series->gaps, "part %" PRIu64 " of run %" PRIu64, start->part - 1, start->run);
        highest = start->run > highest ? start->run : highest;
        before = file;
    }
    add_missing_runs(series, highest + 1, series->last_run);
}

/* A seal names the file that follows, and that file starts with the hash of the seal. */
static void check_continuation(struct log_file *file)
{
    struct verification *result = &file->verification;

    if (result->integrity != INTEGRITY_SEALED || !file->next_path)
        return;

    struct log_file *next = log_file_open(file->next_path, NULL);
    if (!next || !cursor_equals(next->start.prev, result->last_hash)) {
        result->integrity = INTEGRITY_BROKEN;
        fail(&result->finding, "the run is cut off after record %" PRIu64 ": its next part, %s, %s",
             result->records, file->next_path + (file->name - file->path),
             next ? "does not continue the chain" : "is missing");
    }
    if (next)
        log_file_free(next);
}

/* A copy of one run could stand in for another. */
static void check_repetition(const struct log_file *before, struct log_file *file)
{
    const struct record *start = &file->start;

    if (start->run && log_file_shares_numbering(before, file) && before->start.run == start->run
        && before->start.part == start->part && file->verification.integrity != INTEGRITY_BROKEN) {
        file->verification.integrity = INTEGRITY_BROKEN;
        fail(&file->verification.finding, "it repeats run %" PRIu64 ", which is in %s", start->run,
             before->name);
    }
}

bool series_verify(struct series *series, struct signer *signer,
                   void (*on_record)(void *owner, const struct record *record), void *owner,
                   struct error *error)
{
    sort(series);
    for (size_t i = 0; i < series->count; i++) {
        struct log_file *file = series->current = series->files[i];

        if (!verify_file(file->path, signer, on_record, owner, &file->verification, error))
            return false;
        check_continuation(file);
        if (i)
            check_repetition(series->files[i - 1], file);
    }
    find_gaps(series);
    return true;
}

enum integrity series_integrity(const struct series *series)
{
    enum integrity worst = INTEGRITY_SEALED;

    for (size_t i = 0; i < series->count; i++)
        if (series->files[i]->verification.integrity < worst)
            worst = series->files[i]->verification.integrity;
    return worst;
}

void series_free(struct series *series)
{
    for (size_t i = 0; i < series->count; i++)
        log_file_free(series->files[i]);
    free(series->files);
    table_free(&series->identities, NULL);
    strings_free(&series->gaps);
    *series = (struct series){0};
}
