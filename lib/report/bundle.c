#include "lib/report/bundle.h"

#include <fcntl.h>
#include <string.h>
#include <unistd.h>

#include "lib/base/embedded.h"
#include "lib/base/file.h"
#include "lib/base/memory.h"
#include "lib/base/template.h"
#include "lib/report/manifest.h"

static bool copy_log(const char *from, const char *to, struct error *error)
{
    int source = open(from, O_RDONLY | O_CLOEXEC);
    int copy = source < 0 ? -1 : open(to, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, FILE_MODE_SHARED);
    bool copied =
        (copy >= 0 && file_copy_all(source, copy)) || fail_errno(error, "cannot copy %s to %s", from, to);

    if (copy >= 0)
        close(copy);
    if (source >= 0)
        close(source);
    return copied;
}

static bool survives_any_archive(uint8_t byte)
{
    return byte >= ' ' && byte <= '~' && !strchr("\\:*?\"<>|", byte);
}

/* Puts the copies in the place of the originals. A name is changed if it is taken, if `verify FOLDER` would
 * pass over it, or if it might not reach the client as it is. A later part's name is in the part before. */
static bool copy_logs(const char *logs, struct series *series, struct error *error)
{
    struct series copies = {.first_run = series->first_run, .last_run = series->last_run};
    bool done = folder_make(logs, error);

    for (size_t i = 0; done && i < series->count; i++) {
        const struct log_file *file = series->files[i];
        const char *suffix = cursor_ends_with(cursor_of(file->name), ".jsonl") ? "" : ".jsonl";
        char *path = format_string("%s/%s%s", logs, file->name, suffix);

        if (file->start.part <= 1 && !cursor_is_all(cursor_of(file->name), survives_any_archive))
            replace_string(&path, format_string("%s/log-%zu.jsonl", logs, i + 1));
        if (access(path, F_OK) == 0 || file->name[0] == '.')
            replace_string(&path, format_string("%s/%zu-%s", logs, i + 1, strrchr(path, '/') + 1));
        done = copy_log(file->path, path, error) && series_add_run(&copies, path, file->label, error);
        free(path);
    }
    series_free(series);
    *series = copies;
    return done;
}

static void add_asset(struct text *out, struct cursor name, const void *owner)
{
    char *path = format_string("lib/report/assets/%.*s", CURSOR_FORMAT(name));

    text_add(out, embedded_find(path));
    free(path);
}

static void add_check_page(struct text *out, const struct report *report)
{
    template_expand(out, embedded_find("lib/report/assets/check.html"), add_asset, NULL);
}

static bool write_documents(const char *folder, const struct report *report, struct signer *signer,
                            struct error *error)
{
    static const struct {
        const char *name, *asset;
        void (*add)(struct text *out, const struct report *report);
    } documents[] = {
        {"report.html", NULL, report_add_html},
        {"report.json", NULL, report_add_json},
        {"check.html", NULL, add_check_page},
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

/* One client must not be handed another's logs. */
static bool check_project(const struct series *series, struct error *error)
{
    const struct log_file *first = NULL;

    for (size_t i = 0; i < series->count; i++) {
        const struct log_file *file = series->files[i];

        if (file->start.run && first && !log_file_shares_numbering(first, file))
            return fail(error, "%s and %s are of different projects; make a bundle for each", first->path,
                        file->path);
        first = file->start.run ? file : first;
    }
    return true;
}

static bool check_start(const char *folder, const struct series *series, struct signer *signer,
                        struct error *error)
{
    struct strings present = {0};
    struct text signature = {0};
    bool can_sign = signer && signer_sign(signer, cursor_of("trial"), &signature, NULL);

    folder_list(folder, &present);

    bool is_empty = !present.count;
    strings_free(&present);
    text_free(&signature);
    if (!is_empty)
        return fail(error, "%s is not empty; name a new folder, so that the bundle holds nothing else",
                    folder);
    if (!can_sign)
        return fail(
            error,
            "a bundle is signed with the private key that sealed its logs; make it on their machine, or "
            "name that machine's log-signing-key.pem with --key FILE");
    return check_project(series, error);
}

bool bundle_write(const char *folder, struct report *report, struct signer *signer, struct error *error)
{
    if (!check_start(folder, &report->series, signer, error))
        return false;

    char *logs = format_string("%s/logs", folder);
    bool is_copied = copy_logs(logs, &report->series, error);
    free(logs);
    if (!is_copied || !report_read(report, signer, error))
        return false;
    if (!write_documents(folder, report, signer, error))
        return false;
    return manifest_write(folder, &report->series, signer, error);
}
