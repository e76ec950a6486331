#include "lib/report/bundle.h"

#include <fcntl.h>
#include <unistd.h>

#include "lib/base/embedded.h"
#include "lib/base/file.h"
#include "lib/base/memory.h"

enum { COPY_STEP = 256 * 1024 };

static bool copy_log(const char *from, const char *to, struct error *error)
{
    int source = open(from, O_RDONLY | O_CLOEXEC);
    int copy = source < 0 ? -1 : open(to, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, FILE_MODE_SHARED);
    char *buffer = allocate(COPY_STEP);
    ssize_t size = -1;

    while (copy >= 0 && (size = read(source, buffer, COPY_STEP)) > 0
           && file_write_all(copy, (struct cursor){buffer, size}))
        continue;

    bool copied = size == 0 || fail_errno(error, "cannot copy %s to %s", from, to);
    if (copy >= 0)
        close(copy);
    if (source >= 0)
        close(source);
    free(buffer);
    return copied;
}

/* Puts the copies in the place of the originals. A name that is taken, or that `verify FOLDER` would pass
 * over, is changed. */
static bool copy_logs(const char *logs, struct series *series, struct error *error)
{
    struct series copies = {.first_run = series->first_run, .last_run = series->last_run};
    bool done = folder_make(logs, error);

    for (size_t i = 0; done && i < series->count; i++) {
        const struct log_file *file = series->files[i];
        const char *suffix = cursor_ends_with(cursor_of(file->name), ".jsonl") ? "" : ".jsonl";
        char *path = format_string("%s/%s%s", logs, file->name, suffix);

        if (access(path, F_OK) == 0 || file->name[0] == '.') {
            free(path);
            path = format_string("%s/%zu-%s%s", logs, i + 1, file->name, suffix);
        }
        done = copy_log(file->path, path, error) && series_add_run(&copies, path, file->label, error);
        free(path);
    }
    series_free(series);
    *series = copies;
    return done;
}

/* Frees the content. */
static bool write_documents(const char *folder, const struct report *report, struct signer *signer,
                            struct error *error)
{
    static const struct {
        const char *name, *asset;
        void (*add)(struct text *out, const struct report *report);
    } documents[] = {
        {"report.html", NULL, report_add_html},
        {"report.json", NULL, report_add_json},
        {"README.txt", "lib/report/assets/bundle-readme.txt"},
        {"check.sh", "lib/report/assets/bundle-check.sh"},
    };
    struct text content = {0};

    signer_add_public_pem(signer, &content);

    bool done = folder_put(folder, "public-key.pem", &content, error);
    for (size_t i = 0; done && i < COUNT_OF(documents); i++) {
        if (documents[i].add)
            documents[i].add(&content, report);
        else
            text_add(&content, embedded_find(documents[i].asset));
        done = folder_put(folder, documents[i].name, &content, error);
    }
    return done;
}

bool bundle_write(const char *folder, struct report *report, struct signer *signer, struct error *error)
{
    struct strings present = {0};
    char *logs = format_string("%s/logs", folder);

    folder_list(folder, &present);

    bool done =
        (!present.count
         || fail(error, "%s is not empty; name a new folder, so that the bundle holds nothing else", folder))
        && copy_logs(logs, &report->series, error) && report_read(report, signer, error)
        && write_documents(folder, report, signer, error);
    strings_free(&present);
    free(logs);
    return done;
}
