#include "launcher/workspace/pending_check.h"

#include <fcntl.h>
#include <sys/file.h>
#include <unistd.h>

#include "launcher/scan/saved_scan.h"
#include "launcher/scan/watchdog.h"
#include "launcher/workspace/scope_choice.h"
#include "lib/base/file.h"
#include "lib/base/memory.h"
#include "lib/base/random.h"
#include "lib/process/helper.h"

enum { LAST_SIGN_OF_LIFE_S = 5 };

static struct pending_check check_named(const char *state, const char *name)
{
    return (struct pending_check){format_string("%s/checks/%s", state, name),
                                  format_string("%s/checks/.%s", state, name), -1};
}

bool pending_check_open(struct pending_check *check, const char *state, struct error *error)
{
    char *token = random_token(), *folder = format_string("%s/checks", state);

    *check = check_named(state, token);
    if (folder_make(folder, NULL))
        check->scan = open(check->scan_path, O_RDWR | O_CREAT | O_EXCL | O_CLOEXEC, 0600);

    /* A later start finds a check by its scope, and only removes one whose scope is empty. */
    bool is_locked = check->scan >= 0 && flock(check->scan, LOCK_EX) == 0;
    int scope = is_locked ? open(check->scope_path, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0600) : -1;
    bool is_open = scope >= 0 || fail_errno(error, "cannot write in %s, so nothing was run", folder);
    descriptor_close(&scope);
    free(folder);
    free(token);
    return is_open;
}

bool pending_check_save(const struct pending_check *check, const struct scope *scope, bool is_of_copy,
                        struct error *error)
{
    struct strings trees = scope->trees;
    cJSON *record = cJSON_CreateObject();

    while (is_of_copy && trees.count && !scope_is_granted(scope, *trees.items))
        trees = (struct strings){trees.items + 1, trees.count - 1};
    saved_words_add(record, "places", &(struct strings){(char *[]){scope->workspace, scope->home}, 2});
    saved_words_add(record, "trees", &trees);
    saved_words_add(record, "settings", &scope->user.settings);
    saved_words_add(record, "hooks", &scope->user.hook_values);
    saved_words_add(record, "outside_files", &scope->outside_files);
    saved_words_add(record, "outside_info", &scope->outside_info);

    char *text = cJSON_PrintUnformatted(record);
    int fd = open(check->scope_path, O_WRONLY | O_CLOEXEC);
    bool is_saved = (fd >= 0 && file_write_all(fd, cursor_of(text)))
        || fail_errno(error, "cannot write %s, so nothing was run", check->scope_path);
    descriptor_close(&fd);
    cJSON_free(text);
    cJSON_Delete(record);
    return is_saved;
}

static bool read_scope(const char *path, struct scope *scope)
{
    struct strings places = {0};
    struct text content = {0};
    cJSON *record = file_read(path, SAVED_SCAN_LIMIT, &content, NULL) && content.size
        ? json_parse(text_cursor(&content), NULL)
        : NULL;

    saved_words_take(record, "places", &places);
    if (places.count == 2)
        *scope = (struct scope){copy_string(places.items[0]), .home = copy_string(places.items[1])};
    saved_words_take(record, "trees", &scope->trees);
    saved_words_take(record, "settings", &scope->user.settings);
    saved_words_take(record, "hooks", &scope->user.hook_values);
    saved_words_take(record, "outside_files", &scope->outside_files);
    saved_words_take(record, "outside_info", &scope->outside_info);
    cJSON_Delete(record);
    text_free(&content);
    strings_free(&places);
    return scope->workspace != NULL;
}

bool pending_check_finish(const struct pending_check *check, const struct scope *scope, time_t box_ended,
                          struct text *notes, struct error *error)
{
    struct watchdog_task task = {scope, .saved = check->scan, .box_ended = box_ended};
    struct confinement confinement = scope_confinement(scope, true);
    struct message answer;
    bool is_done = helper_ask(&(struct helper_task){watchdog_resume, &task, {&task.saved, 1}, &confinement},
                              WATCHDOG_TO_LAUNCHER, MESSAGE_NOTES, &answer, error);

    if (is_done)
        text_add(notes, json_string(answer.body, "text"));
    message_free(&answer);
    confinement_free(&confinement);
    return is_done
        || fail_within(
               error,
               "DO NOT RUN GIT in %s before you start dsh-airlock again, since it could not be checked",
               scope->workspace);
}

void pending_check_close(struct pending_check *check)
{
    if (check->scan_path)
        descriptor_close(&check->scan);
    replace_string(&check->scope_path, NULL);
    replace_string(&check->scan_path, NULL);
}

void pending_check_remove(struct pending_check *check)
{
    if (check->scan_path) {
        unlink(check->scope_path);
        unlink(check->scan_path);
    }
    pending_check_close(check);
}

/* False where it is left for another start. */
static bool finish_abandoned(const struct pending_check *check, const struct stat *scan)
{
    struct text notes = {0}, name = {0};
    struct scope scope = {0};
    struct error error;
    bool is_done = !scan->st_size || !read_scope(check->scope_path, &scope)
        || pending_check_finish(check, &scope, scan->st_mtime + LAST_SIGN_OF_LIFE_S, &notes, &error);

    text_add_printable(&name, cursor_of(scope.workspace));
    if (!is_done)
        tell_user("%s", error.text);
    if (notes.size)
        tell_user("an earlier run was killed before it could be checked; in %s,\n%.*s", text_string(&name),
                  (int)notes.size - 1, notes.data);
    text_free(&name);
    text_free(&notes);
    scope_free(&scope);
    return is_done;
}

void pending_checks_finish(const char *state)
{
    char *folder = format_string("%s/checks", state);
    struct strings names = {0};
    struct stat status;

    folder_list(folder, &names);
    for (size_t i = 0; i < names.count; i++) {
        struct pending_check check = check_named(state, names.items[i]);

        /* A check that an earlier release left has both parts in one file. */
        check.scan = open(access(check.scan_path, F_OK) == 0 ? check.scan_path : check.scope_path,
                          O_RDONLY | O_CLOEXEC);
        if (check.scan >= 0 && flock(check.scan, LOCK_EX | LOCK_NB) == 0 && fstat(check.scan, &status) == 0
            && status.st_nlink && finish_abandoned(&check, &status))
            pending_check_remove(&check);
        pending_check_close(&check);
    }
    strings_free(&names);
    free(folder);
}
