#include "launcher/reader/required_paths.h"

#include <string.h>
#include <unistd.h>

#include "launcher/permissions/listing.h"
#include "lib/base/file.h"
#include "lib/base/memory.h"
#include "lib/base/profile.h"

enum { HANDFUL = 8 };
enum { TO_WRITE = RIGHT_READ | RIGHT_WRITE | RIGHT_CREATE, TO_DELETE = TO_WRITE | RIGHT_DELETE };

static void go_up(char **path)
{
    replace_string(path, folder_of(*path));
}

/* The path itself if it is a folder, or else the first above it that exists. Allocated. */
static char *nearest_folder(const char *path)
{
    char *folder = copy_string(path);
    struct stat status;

    while (folder[1] && !(stat(folder, &status) == 0 && S_ISDIR(status.st_mode)))
        go_up(&folder);
    return folder;
}

static bool is_asked_under(const struct required_rights *required, const struct permission_rule *asked,
                           const struct permission_rule *rule)
{
    return asked->kind == SUBJECT_PATH && asked->rights[PERMISSION_ALLOW] == RIGHT_DELETE
        && permissions_for_path(required->permissions, asked->subject, RIGHT_DELETE).rule == rule;
}

/* No path is asked for beside one that holds it. Past a handful, a folder that holds them is asked for. */
static void ask_to_delete(struct required_rights *required, const char *path,
                          const struct permission_rule *rule)
{
    struct permissions *asked = &required->asked;
    bool widens = asked->count >= HANDFUL;
    char *wanted = copy_string(path);
    size_t kept = 0;

    for (size_t i = 0; i < asked->count; i++)
        if (is_asked_under(required, &asked->rules[i], rule)
            && (widens || path_is_within(wanted, asked->rules[i].subject)))
            while (!path_is_within(asked->rules[i].subject, wanted))
                go_up(&wanted);
    for (size_t i = 0; i < asked->count; i++) {
        if (is_asked_under(required, &asked->rules[i], rule)
            && path_is_within(asked->rules[i].subject, wanted))
            free(asked->rules[i].subject);
        else
            asked->rules[kept++] = asked->rules[i];
    }
    asked->count = kept;
    permissions_grant(asked, SUBJECT_PATH, wanted, RIGHT_DELETE);
    free(wanted);
}

/* Delete is judged by name, so it can be asked for exactly. The other rights rest on the rule's own mount. */
static void want(struct required_rights *required, const char *path, unsigned rights)
{
    for (unsigned right = RIGHT_READ; path && right <= rights; right <<= 1) {
        struct ruling ruling = permissions_for_path(required->permissions, path, right & rights);

        if (ruling.permission == PERMISSION_ASK && right == RIGHT_DELETE)
            ask_to_delete(required, path, ruling.rule);
        else if (ruling.permission == PERMISSION_ASK)
            permissions_grant(&required->asked, SUBJECT_PATH, ruling.rule->subject, right);
    }
}

/* For the path and all under it. */
static void want_in_tree(struct required_rights *required, const char *path, unsigned rights)
{
    for (size_t i = 0; i < required->permissions->count; i++) {
        const struct permission_rule *rule = &required->permissions->rules[i];

        if (rule->kind == SUBJECT_PATH && rule->rights[PERMISSION_ASK] & rights
            && path_is_within(rule->subject, path))
            want(required, rule->subject, rights);
    }
}

/* No rule can name a link, so for one of those it is the folder that holds it. */
static void want_to_delete(struct required_rights *required, const char *folder, const char *word)
{
    struct cursor known = word_known_part(word);
    bool is_whole = known.size == strlen(word);
    char *path = path_resolve_from(folder, known);
    char *holder = is_whole ? path_resolve_from(folder, (struct cursor){word, path_name(word) - word}) : NULL;
    char *named = holder ? format_string("%s/%s", holder, path_name(word)) : NULL;
    struct stat status;

    if (named && path_status(named, &status) && S_ISLNK(status.st_mode)) {
        want(required, holder, TO_DELETE);
    } else if (path) {
        want(required, path, TO_DELETE);
        if (is_whole)
            want_in_tree(required, path, TO_DELETE);
    }
    free(named);
    free(holder);
    free(path);
}

/* An editor renames a file of its own beside each one. What does not exist may be its script. */
static void want_to_edit(struct required_rights *required, const struct step *step)
{
    bool names_a_file = false;

    for (size_t i = step->operands.count; i-- > 0;) {
        struct cursor known = word_known_part(step->operands.items[i]);
        char *path = path_resolve_from(step->folder, known), *folder = path ? nearest_folder(path) : NULL;

        if (path && (!names_a_file || (known.size && access(path, F_OK) == 0))) {
            want(required, path, TO_WRITE);
            want(required, folder, TO_DELETE);
            names_a_file = true;
        }
        free(folder);
        free(path);
    }
}

static void want_named(struct required_rights *required, const char *folder, const char *word,
                       unsigned rights)
{
    char *path = path_resolve_from(folder, word_known_part(word));

    want(required, path, rights);
    free(path);
}

/* The nearest folder with a .git in it that the box may write, or else `folder`. Allocated. */
static char *find_work_tree(const struct required_rights *required, const char *folder)
{
    char *top = copy_string(folder);

    for (struct stat status; top[1] && boundary_is_writable(required->boundary, top); go_up(&top)) {
        char *git = format_string("%s/.git", top);
        bool is_top = path_status(git, &status);

        free(git);
        if (is_top)
            return top;
    }
    free(top);
    return copy_string(folder);
}

/* Refused beforehand where it is denied: git would exit 0 and leave stale files. */
static bool want_work_tree(struct required_rights *required, const struct step *step, struct error *error)
{
    char *top = find_work_tree(required, step->folder);
    struct ruling ruling = permissions_for_path(required->permissions, top, RIGHT_DELETE);

    want(required, top, TO_DELETE);
    want_in_tree(required, top, RIGHTS_TO_CHANGE);
    free(top);
    return ruling.permission != PERMISSION_DENY
        || permissions_refuse(required->boundary, ruling.rule, RIGHT_DELETE, error);
}

/* The preset lets git save in the workspace's own repository. One that is nested gets the same. */
static void imply_repository(struct required_rights *required, const struct step *step)
{
    char *top = find_work_tree(required, step->folder), *git = format_string("%s/.git", top);
    struct ruling ruling = permissions_for_path(required->permissions, git, RIGHT_DELETE);
    struct stat status;

    if (ruling.permission == PERMISSION_ASK && ruling.rule->is_preset && path_status(git, &status)
        && S_ISDIR(status.st_mode))
        permissions_grant(&required->implied, SUBJECT_PATH, git, RIGHT_DELETE);
    free(git);
    free(top);
}

static char *find_on_path(struct required_rights *required, const char *name)
{
    struct strings paths = {0};

    programs_find(&required->programs, name, &paths);

    char *first = paths.count ? copy_string(paths.items[0]) : NULL;
    strings_free(&paths);
    return first;
}

/* A program that the box can write may be built anew, and may be a link to, or start, others that lie apart
 * from it. So for such a one all that the rule covers of the writable folder is asked for. */
static void want_to_execute(struct required_rights *required, const char *path)
{
    struct ruling ruling = permissions_for_path(required->permissions, path ? path : "", RIGHT_EXECUTE);

    if (!path || ruling.permission != PERMISSION_ASK)
        return;

    char *wanted = copy_string(path), *above = folder_of(path);
    for (; strcmp(wanted, ruling.rule->subject) != 0 && boundary_is_writable(required->boundary, above)
         && strcmp(wanted, required->boundary->home) != 0
         && strcmp(wanted, required->boundary->workspace) != 0;
         go_up(&above))
        go_up(&wanted);
    permissions_grant(&required->asked, SUBJECT_PATH, wanted, RIGHT_EXECUTE);
    free(above);
    free(wanted);
}

static void want_program(struct required_rights *required, const char *folder, const char *word)
{
    char *path =
        strchr(word, '/') ? path_resolve_from(folder, cursor_of(word)) : find_on_path(required, word);

    if (!strstr(word, UNKNOWN))
        want_to_execute(required, path);
    free(path);
}

/* A build empties its folder of results, if it has left one. */
static void want_outputs(struct required_rights *required, const struct step *step)
{
    struct strings names = {0};

    profile_words("permissions/commands.txt", "output", &names);
    for (size_t i = 0; i < names.count; i++) {
        char *path = path_resolve_from(step->folder, cursor_of(names.items[i]));

        if (path && access(path, F_OK) == 0)
            want(required, path, TO_DELETE);
        free(path);
    }
    strings_free(&names);
}

/* Cargo works beside the outermost Cargo.toml. A first build fetches crates, and makes `target` there by
 * renaming a folder of another name. */
static void want_target(struct required_rights *required, const struct step *step)
{
    char *top = copy_string(step->folder), *folder = copy_string(step->folder);

    for (; folder[1] && boundary_is_writable(required->boundary, folder); go_up(&folder)) {
        char *manifest = format_string("%s/Cargo.toml", folder);

        if (access(manifest, F_OK) == 0)
            replace_string(&top, copy_string(folder));
        free(manifest);
    }

    char *target = path_resolve_from(top, cursor_of("target"));
    bool is_first = !target || access(target, F_OK) != 0;
    const char *pattern = step_is(step, STEP_CARGO);

    want(required, is_first ? top : target, TO_DELETE);
    if (is_first
        && permissions_for_command(required->permissions, pattern, RIGHT_NETWORK).permission
            == PERMISSION_ASK)
        permissions_grant(&required->asked, SUBJECT_COMMAND, pattern, RIGHT_NETWORK);
    free(target);
    free(folder);
    free(top);
}

bool required_paths_of_step(struct required_rights *required, const struct step *step, struct error *error)
{
    bool changes = !step_is(step, STEP_HARMLESS), deletes = changes && step_is(step, STEP_DELETES);
    bool writes = step_is(step, STEP_WRITES), copies = step_is(step, STEP_COPIES);

    if (!step->is_redirection)
        want_program(required, step->folder, step->words.items[0]);
    for (size_t i = 0; i < step->operands.count; i++) {
        const char *word = step->operands.items[i];
        bool is_written = writes || (copies && i + 1 == step->operands.count);

        if (deletes)
            want_to_delete(required, step->folder, word);
        else
            want_named(required, step->folder, word, is_written ? TO_WRITE : RIGHT_READ);
    }
    if (step_is(step, STEP_EDITS))
        want_to_edit(required, step);
    if (step_is(step, STEP_BUILDS))
        want_outputs(required, step);
    if (step_is(step, STEP_CARGO))
        want_target(required, step);
    if (step_matches(step, "git"))
        imply_repository(required, step);
    return !changes || !step_is(step, STEP_REWRITES) || want_work_tree(required, step, error);
}

bool required_paths_of_request(struct required_rights *required, const char *folder, const char *word,
                               unsigned right, struct error *error)
{
    char *path = path_resolve_from(folder, cursor_of(word));
    struct ruling ruling = permissions_for_path(required->permissions, path ? path : "", right);

    if (right == RIGHT_DELETE)
        want_to_delete(required, folder, word);
    else if (right != RIGHT_EXECUTE)
        want(required, path, right == RIGHT_READ ? RIGHT_READ : TO_WRITE);
    else if (path && access(path, F_OK) == 0)
        want_to_execute(required, path);
    if (right == RIGHT_EXECUTE)
        want_program(required, folder, word);
    free(path);
    return ruling.permission != PERMISSION_DENY
        || permissions_refuse(required->boundary, ruling.rule, right, error);
}
