#include "launcher/scan/findings.h"

#include <inttypes.h>
#include <string.h>

#include "lib/base/file.h"
#include "lib/base/memory.h"

void scan_add(struct scan *scan, struct finding finding)
{
    scan->findings = grow_array(scan->findings, scan->count, sizeof finding);
    scan->findings[scan->count++] = finding;
}

static void add_status(struct text *state, const struct stat *status)
{
    text_printf(state, "%ju %jd %jd.%ld ", (uintmax_t)status->st_ino, (intmax_t)status->st_size,
                (intmax_t)status->st_ctim.tv_sec, status->st_ctim.tv_nsec);
}

/* Git's files go by what they hold, so that a chmod or a save that changes nothing is no change. */
void scan_note(struct scan *scan, enum finding_kind kind, const char *path)
{
    struct finding finding = {.kind = kind, .path = copy_string(path)};
    bool is_of_git = kind >= FINDING_GIT_CONFIG && kind <= FINDING_GIT_UNSIGNED;
    struct stat status = {0}, behind;
    struct text state = {0};

    if (kind != FINDING_GIT_FOLDER && kind < FINDING_UNSEEN)
        path_status(path, &status);
    finding.is_read = is_of_git && path_read(path, GIT_FILE_LIMIT, &finding.content);
    if (kind == FINDING_GIT_POINTER || (is_of_git && S_ISLNK(status.st_mode)))
        finding.target = git_pointer_target(path);
    if (finding.target)
        text_add(&state, finding.target);
    else if (finding.is_read)
        text_add(&state, kind == FINDING_GIT_HOOK && status.st_mode & S_IXUSR ? "executable" : "");
    else if (status.st_mode && !S_ISDIR(status.st_mode))
        add_status(&state, &status);
    if (!finding.target && S_ISLNK(status.st_mode) && stat(path, &behind) == 0)
        add_status(&state, &behind);
    finding.state = text_release(&state);
    scan_add(scan, finding);
}

void scan_note_entry(struct scan *scan, enum finding_kind kind, const char *folder, const char *name)
{
    char *path = format_string("%s/%s", folder, name);

    scan_note(scan, kind, path);
    free(path);
}

static int compare_findings(const void *first, const void *second)
{
    const struct finding *a = first, *b = second;
    size_t a_size = strlen(a->path), b_size = strlen(b->path);

    return a_size != b_size ? (a_size < b_size ? -1 : 1) : strcmp(a->path, b->path);
}

static struct cursor key_for(struct text *key, enum finding_kind kind, const char *path)
{
    text_printf(key, "%d%s", kind, path);
    return text_cursor(key);
}

void scan_index(struct scan *scan)
{
    if (scan->count)
        qsort(scan->findings, scan->count, sizeof *scan->findings, compare_findings);
    for (size_t i = 0; i < scan->count; i++) {
        struct text key = {0};

        table_put(&scan->by_path, key_for(&key, scan->findings[i].kind, scan->findings[i].path),
                  &scan->findings[i]);
        text_free(&key);
    }
}

const struct finding *scan_find(const struct scan *scan, enum finding_kind kind, const char *path)
{
    struct text key = {0};
    const struct finding *finding = table_get(&scan->by_path, key_for(&key, kind, path));

    text_free(&key);
    return finding;
}

const struct finding *scan_find_above(const struct scan *scan, enum finding_kind kind, const char *path)
{
    const struct finding *finding = scan_find(scan, kind, path);
    char *folder = finding || strcmp(path, "/") == 0 ? NULL : folder_of(path);

    if (folder)
        finding = scan_find_above(scan, kind, folder);
    free(folder);
    return finding;
}

/* A repository's own files cannot lie in a folder named .git. */
bool scan_is_live_repository(const struct scan *first, const char *path)
{
    const char *tree = scope_tree_of(first->scope, path);

    return tree
        && (strcmp(path_name(path), ".git") == 0 || strstr(path + strlen(tree), "/.git/")
            || scan_find_above(first, FINDING_REPOSITORY, path));
}

void scan_free(struct scan *scan)
{
    for (size_t i = 0; i < scan->count; i++) {
        free(scan->findings[i].path);
        free(scan->findings[i].state);
        free(scan->findings[i].target);
        text_free(&scan->findings[i].content);
    }
    free(scan->findings);
    table_free(&scan->by_path, NULL);
    walk_memory_free(&scan->memory);
}
