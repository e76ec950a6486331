#include "launcher/ephemeral/confined/jobs.h"

#include <fcntl.h>

#include "launcher/ephemeral/confined/apply.h"
#include "launcher/ephemeral/confined/copy.h"
#include "launcher/ephemeral/confined/diff.h"
#include "launcher/ephemeral/confined/listing.h"
#include "lib/base/file.h"
#include "lib/base/memory.h"
#include "lib/process/process.h"

static bool load(const struct kept_run *run, const char *name, struct inventory *inventory,
                 struct error *error)
{
    char *path = format_string("%s/%s", run->folder, name);
    bool is_read = file_read(path, SIZE_MAX / 2, &inventory->records, error);

    free(path);
    return is_read;
}

static bool save(const struct kept_run *run, const char *name, const struct inventory *inventory,
                 struct error *error)
{
    int fd = openat(run->lock, name, O_WRONLY | O_CLOEXEC);
    bool is_written = (fd >= 0 && file_write_all(fd, text_cursor(&inventory->records)))
        || fail_errno(error, "cannot write %s/%s", run->folder, name);

    descriptor_close(&fd);
    return is_written;
}

bool job_take_inventory(void *owner, struct text *answer, struct error *error)
{
    const struct job *job = owner;
    struct kept_run *run = job->run;

    if (!copy_home(job->boundary->home, job->folder, error))
        return false;
    for (size_t i = 0; i < run->trees.count; i++)
        inventory_take(&run->original, "", run->trees.items[i]);
    if (run->original.unseen.count)
        return fail(error, "cannot copy %s, which lies too deep or cannot be listed; move it away",
                    run->original.unseen.items[0]);
    text_add_bytes(answer, cursor_of(run->original.foreign));
    return save(run, "original", &run->original, error);
}

bool job_copy(void *owner, struct text *answer, struct error *error)
{
    const struct job *job = owner;
    struct kept_run *run = job->run;

    if (!load(run, "original", &run->original, error))
        return false;
    if (!copy_trees(run, job->uncloned, error))
        return false;
    return save(run, "copied", &run->copied, error);
}

static bool find(const struct job *job, struct changes *changes, struct error *error)
{
    struct kept_run *run = job->run;

    return load(run, "original", &run->original, error) && load(run, "copied", &run->copied, error)
        && changes_find(changes, run, job->boundary, error);
}

static void add_count(struct text *text, size_t count)
{
    text_printf(text, "%zu change%s", count, count == 1 ? "" : "s");
}

static void add_held(struct text *text, const struct changes *changes)
{
    size_t held = changes_count_held(changes);

    if (!held)
        return;
    add_count(text, held);
    text_printf(text, " %s held back:\n", held == 1 ? "is" : "are");
    listing_add(text, changes, true);
}

bool job_list(void *owner, struct text *answer, struct error *error)
{
    struct changes changes;

    if (!find(owner, &changes, error))
        return false;
    if (changes.count) {
        text_printf(answer, "ephemeral run %s made ", changes.run->id);
        add_count(answer, changes.count);
        text_add(answer, " to its copy:\n");
        listing_add(answer, &changes, false);
        add_held(answer, &changes);
    }
    return true;
}

bool job_diff(void *owner, struct text *answer, struct error *error)
{
    struct changes changes;

    return find(owner, &changes, error) && diff_print(&changes, error);
}

bool job_apply(void *owner, struct text *answer, struct error *error)
{
    struct changes changes;
    struct text said = {0};

    if (!find(owner, &changes, error))
        return false;
    apply_changes(&changes);
    add_count(&said, changes.count - changes_count_held(&changes));
    text_printf(&said, " of ephemeral run %s to ", changes.run->id);
    text_add_printable(&said, cursor_of(changes.run->workspace));
    tell_user("applied %s", said.data);
    text_free(&said);
    add_held(answer, &changes);
    return true;
}
