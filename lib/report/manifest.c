#include "lib/report/manifest.h"

#include <fcntl.h>
#include <inttypes.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "lib/base/file.h"
#include "lib/base/memory.h"
#include "lib/base/suggestion.h"
#include "lib/log/store.h"
#include "lib/log/wording.h"

#define LIST "manifest.txt"
#define SIGNATURE "manifest.sig"
/* No record of a log starts like this, so neither's signature can stand for the other's. */
#define HEADING "# dsh-airlock bundle 1\n"

enum { LIST_LIMIT = 64 << 20, READ_STEP = 256 * 1024 };

struct manifest {
    struct text content;
    struct cursor project;
    uint64_t first_run, last_run;
    struct strings missing, names;
    struct table hashes; /* by name; each points into the content */
};

/* What file managers leave. folder_list() passes over hidden names. */
static bool is_litter(const char *name)
{
    static const char *const names[] = {"thumbs.db", "ehthumbs.db", "desktop.ini",
                                        "__macosx",  "icon\r",      NULL};

    return cursor_is_among(cursor_of(name), names) || cursor_ends_with(cursor_of(name), "Zone.Identifier");
}

/* Adds the names in `part`, which is "" or "logs/", with that before them. */
static void list_part(const char *folder, const char *part, struct strings *names)
{
    char *path = format_string("%s/%s", folder, part);
    struct strings found = {0};

    folder_list(path, &found);
    for (size_t i = 0; i < found.count; i++) {
        const char *name = found.items[i];

        if (!*part && strcmp(name, "logs") == 0)
            list_part(folder, "logs/", names);
        else if (!is_litter(name) && (*part || (strcmp(name, LIST) != 0 && strcmp(name, SIGNATURE) != 0)))
            strings_printf(names, "%s%s", part, name);
    }
    strings_free(&found);
    free(path);
}

static bool hash_file(const char *folder, const char *name, char hex[DIGEST_HEX_SIZE], struct error *error)
{
    char *path = format_string("%s/%s", folder, name), *buffer = allocate(READ_STEP);
    int fd = open(path, O_RDONLY | O_NONBLOCK | O_CLOEXEC);
    struct digest *digest = digest_start();
    struct stat status;
    ssize_t size = -1;

    if (fd >= 0 && fstat(fd, &status) == 0 && S_ISREG(status.st_mode))
        while ((size = read(fd, buffer, READ_STEP)) > 0)
            digest_add(digest, (struct cursor){buffer, size});

    bool is_read = size == 0 || fail_errno(error, "cannot read %s", path);
    digest_finish(digest, hex);
    if (fd >= 0)
        close(fd);
    free(buffer);
    free(path);
    return is_read;
}

static void add_scope(struct text *list, const struct series *series)
{
    uint64_t first = series->last_run ? series->first_run : 0, last = series->last_run;
    struct cursor project = {0};

    for (size_t i = 0; i < series->count; i++) {
        const struct record *start = &series->files[i]->start;

        first = first ? first : start->run;
        last = start->run > last ? start->run : last;
        project = start->run ? start->project : project;
    }
    if (project.size) {
        text_add(list, "# project: ");
        text_add_printable(list, project);
        text_add(list, "\n");
    }
    text_printf(list, "# runs: %" PRIu64 " to %" PRIu64 "\n", first, last);
    for (size_t i = 0; i < series->gaps.count; i++)
        text_printf(list, "# missing: %s\n", series->gaps.items[i]);
}

bool manifest_write(const char *folder, const struct series *series, struct signer *signer,
                    struct error *error)
{
    struct text list = {0}, signature = {0};
    struct strings names = {0};
    char hash[DIGEST_HEX_SIZE];
    bool done = true;

    text_add(&list, HEADING);
    add_scope(&list, series);
    list_part(folder, "", &names);
    for (size_t i = 0; done && i < names.count; i++) {
        done = hash_file(folder, names.items[i], hash, error);
        text_printf(&list, "%s  %s\n", hash, names.items[i]);
    }
    done = done && signer_sign(signer, text_cursor(&list), &signature, error);
    done = done && folder_put(folder, LIST, &list, error);
    done = done && folder_put(folder, SIGNATURE, &signature, error);
    strings_free(&names);
    text_free(&list);
    text_free(&signature);
    return done;
}

static bool has(const char *folder, const char *name)
{
    char *path = format_string("%s/%s", folder, name);
    bool exists = access(path, F_OK) == 0;

    free(path);
    return exists;
}

static bool read_file(const char *folder, const char *name, struct text *content)
{
    char *path = format_string("%s/%s", folder, name);
    bool is_read = file_read(path, LIST_LIMIT, content, NULL);

    free(path);
    return is_read;
}

static bool mentions_list(const char *folder, const char *name)
{
    struct text content = {0};
    bool mentions = read_file(folder, name, &content) && cursor_contains(text_cursor(&content), SIGNATURE);

    text_free(&content);
    return mentions;
}

/* Whether it has, or has had, a list. */
static bool is_listed(const char *folder)
{
    return has(folder, SIGNATURE) || mentions_list(folder, "README.txt") || mentions_list(folder, "check.sh")
        || (has(folder, "public-key.pem") && (has(folder, LIST) || has(folder, "check.html")));
}

/* A page counts under any name, since a client would take it for the report. */
static bool has_part_of_bundle(const char *folder)
{
    static const char *const parts[] = {"public-key.pem", "report.json", "check.sh", LIST, NULL};
    struct strings names = {0};
    bool has_part = is_listed(folder);

    folder_list(folder, &names);
    for (size_t i = 0; i < names.count; i++)
        has_part |= cursor_is_among(cursor_of(names.items[i]), parts)
            || cursor_contains_any_case(cursor_of(names.items[i]), ".htm");
    strings_free(&names);
    return has_part;
}

/* A log's start is signed, so a bundle's logs cannot be passed off as an earlier release's, or as a proof's.
 */
enum log_kind { LOG_EARLY = 1, LOG_NEEDS_LIST = 2, LOG_OF_PROOF = 4 };

/* The set of the kinds in a folder. */
static unsigned log_kinds(const char *folder)
{
    struct series series = {0};
    unsigned kinds = 0;

    BEST_EFFORT(series_add(&series, folder, NULL));
    for (size_t i = 0; i < series.count; i++) {
        const struct record *start = &series.files[i]->start;

        kinds |= cursor_contains(start->workspace, "/dsh-airlock-proof-") ? LOG_OF_PROOF
            : start->needs_manifest                                       ? LOG_NEEDS_LIST
                                                                          : LOG_EARLY;
    }
    series_free(&series);
    return kinds;
}

/* Earlier releases had a client name logs/, so that must pass for them. Logs that someone keeps beside their
 * key, or beside a report, are no bundle either. */
static bool needs_list(const char *folder, const char *logs)
{
    int marks = has(folder, "public-key.pem") + has(folder, "report.html") + has(folder, "check.sh");

    return is_listed(folder) || (marks >= 2 && log_kinds(logs) != LOG_EARLY);
}

/* One log of a proof marks its folder: a proof has a key of its own, so no bundle's log verifies beside it.
 */
char *manifest_find_bundle(const char *path)
{
    if (has_part_of_bundle(path)
        && (is_listed(path) || has(path, "logs") || !(log_kinds(path) & LOG_OF_PROOF)))
        return copy_string(path);

    char *real = realpath(path, NULL);
    char *parent = real && cursor_ends_with(cursor_of(real), "/logs") ? folder_of(real) : NULL;
    if (parent && !needs_list(parent, real))
        replace_string(&parent, NULL);
    free(real);
    return parent;
}

static void read_line(struct manifest *manifest, struct cursor line)
{
    struct cursor part;

    if (cursor_skip(&line, "# project: ")) {
        manifest->project = line;
    } else if (cursor_skip(&line, "# missing: ")) {
        strings_adopt(&manifest->missing, cursor_copy(line));
    } else if (cursor_skip(&line, "# runs: ") && cursor_take_until(&line, " to ", &part)) {
        cursor_to_number(part, 10, UINT32_MAX, &manifest->first_run);
        cursor_to_number(line, 10, UINT32_MAX, &manifest->last_run);
    } else if (cursor_take(&line, DIGEST_HEX_SIZE - 1, &part) && cursor_skip(&line, "  ")) {
        table_put(&manifest->hashes, line, (char *)part.data);
        strings_adopt(&manifest->names, cursor_copy(line));
    }
}

static bool read_manifest(const char *folder, struct signer *signer, struct manifest *manifest,
                          struct error *flaw)
{
    struct text signature = {0};
    bool is_there = read_file(folder, LIST, &manifest->content) && read_file(folder, SIGNATURE, &signature);
    struct cursor rest = text_cursor(&manifest->content), line;
    bool is_signed = is_there && signer_has_signed(signer, rest, text_cursor(&signature));

    text_free(&signature);
    if (!is_there)
        return fail(flaw, LIST ": it or its signature is missing");
    if (!is_signed)
        return fail(flaw, LIST ": it was changed, or is not signed by this key");
    if (!cursor_skip(&rest, HEADING))
        return fail(flaw, LIST ": its format is unknown; check it with a later release");
    while (cursor_take_item(&rest, '\n', &line))
        read_line(manifest, line);
    return true;
}

/* Only what the folder holds is opened, and never a name from the list. */
static void check_files(const char *folder, struct manifest *manifest, struct strings *problems)
{
    struct strings names = {0};
    char hash[DIGEST_HEX_SIZE];

    list_part(folder, "", &names);
    for (size_t i = 0; i < names.count; i++) {
        const char *listed = table_remove(&manifest->hashes, cursor_of(names.items[i]));

        if (!listed)
            strings_printf(problems, "%s: it was added", names.items[i]);
        else if (!hash_file(folder, names.items[i], hash, NULL) || strncmp(hash, listed, strlen(hash)) != 0)
            strings_printf(problems, "%s: it was changed", names.items[i]);
    }
    for (size_t i = 0; i < manifest->names.count; i++)
        if (table_get(&manifest->hashes, cursor_of(manifest->names.items[i])))
            strings_printf(problems, "%s: it is missing", manifest->names.items[i]);
    strings_free(&names);
}

static void check_runs(const struct manifest *manifest, const struct series *series, struct strings *problems)
{
    for (size_t i = 0; i < series->count; i++) {
        const struct record *start = &series->files[i]->start;

        if (start->run
            && (!cursors_equal(start->project, manifest->project) || start->run < manifest->first_run
                || start->run > manifest->last_run))
            strings_printf(problems, "logs/%s: it is of another project or period", series->files[i]->name);
    }
    for (size_t i = 0; i < series->gaps.count; i++)
        if (!strings_contain(&manifest->missing, series->gaps.items[i]))
            strings_printf(problems, "%s: missing, and the list does not say so", series->gaps.items[i]);
}

static void describe(struct text *verdict, const struct manifest *manifest)
{
    text_add(verdict, "OK: nothing has changed since this key signed the bundle. It covers ");
    if (manifest->first_run != manifest->last_run)
        text_printf(verdict, "runs %" PRIu64 " to %" PRIu64, manifest->first_run, manifest->last_run);
    else
        text_printf(verdict, "run %" PRIu64, manifest->first_run);
    if (manifest->project.size)
        text_printf(verdict, " of the project %.*s", CURSOR_FORMAT(manifest->project));
    text_add(verdict, manifest->missing.count ? ", but the sender left out " : "");
    wording_add_list(verdict, &manifest->missing);
    text_add(verdict, ".");
}

static bool add_logs(const char *logs, struct series *series, struct error *error)
{
    struct strings paths = {0};
    bool done = true;

    store_list(logs, &paths);
    for (size_t i = 0; done && i < paths.count; i++)
        done = series_add(series, paths.items[i], error);
    strings_free(&paths);
    return done;
}

/* Nothing holds without a list: a bundle that was cut down to early logs looks just like an early one. */
static void explain_missing_list(const char *logs, struct strings *lines, struct text *verdict)
{
    struct text word = {0};

    suggestion_add_word(&word, logs);
    strings_printf(lines, "to check only the logs, name them: %s/*.jsonl", text_string(&word));
    text_free(&word);
    if (log_kinds(logs) == LOG_EARLY)
        text_add(verdict,
                 "UNSIGNED: each log verifies, but this bundle has no signed list, as in earlier "
                 "releases. " MANIFEST_LACK);
}

bool manifest_check(const char *folder, struct signer *signer, struct series *series, struct strings *lines,
                    bool *holds, struct error *error)
{
    char *logs = has(folder, "logs") ? format_string("%s/logs", folder) : copy_string(folder);
    struct manifest manifest = {0};
    struct text verdict = {0};
    struct error flaw;
    bool is_read = read_manifest(folder, signer, &manifest, &flaw);

    series->first_run = manifest.first_run;
    series->last_run = manifest.last_run;

    bool done = add_logs(logs, series, error) && series_verify(series, signer, NULL, NULL, error);
    bool is_sealed = series_integrity(series) == INTEGRITY_SEALED;
    if (is_read) {
        check_files(folder, &manifest, lines);
        check_runs(&manifest, series, lines);
    } else {
        strings_add(lines, flaw.text);
        if (is_sealed && series->count && !is_listed(folder))
            explain_missing_list(logs, lines, &verdict);
    }
    *holds = !lines->count && is_sealed;
    if (*holds)
        describe(&verdict, &manifest);
    else if (!verdict.size)
        text_add(&verdict, "FAILED: do not rely on this bundle. The lines above say why.");
    strings_adopt(lines, text_release(&verdict));
    text_free(&manifest.content);
    strings_free(&manifest.missing);
    strings_free(&manifest.names);
    table_free(&manifest.hashes, NULL);
    free(logs);
    return done;
}
