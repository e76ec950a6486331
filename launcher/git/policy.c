#include "launcher/git/policy.h"

#include <ctype.h>
#include <fnmatch.h>
#include <string.h>

#include "launcher/os/path.h"
#include "lib/base/file.h"
#include "lib/base/memory.h"
#include "lib/base/profile.h"
#include "lib/base/table.h"

enum { TOKEN_SIZE = 20 };

/* The keywords of the table. */
enum list { IDENTITY, LOCAL, BOTH, IN, FILE_NAME, DRIVER, OUT, PLACE, WORDS, WORD, LFS, LIST_COUNT };

static const struct strings *list_of(enum list list)
{
    static const char *const keywords[] = {"identity", "local", "both",  "in",   "file", "driver",
                                           "out",      "place", "words", "word", "lfs"};
    static struct strings lists[LIST_COUNT];

    if (!lists[list].count)
        profile_words("git-settings.txt", keywords[list], &lists[list]);
    return &lists[list];
}

static bool is_listed(enum list list, const char *key)
{
    const struct strings *patterns = list_of(list);

    for (size_t i = 0; i < patterns->count; i++)
        if (*patterns->items[i] == *key && fnmatch(patterns->items[i], key, 0) == 0)
            return true;
    return false;
}

static bool has_only_listed_words(struct cursor text)
{
    bool is_known = true;

    for (struct cursor item; is_known && cursor_take_item(&text, ' ', &item);) {
        char *word = cursor_copy(item);

        is_known = strings_contain(list_of(WORD), word);
        free(word);
    }
    return is_known;
}

static bool is_alphanumeric(uint8_t byte)
{
    return isalnum(byte);
}

static bool is_in_authority(uint8_t byte)
{
    return byte != '/' && byte != '@';
}

bool git_may_hold_credential(struct cursor text)
{
    struct cursor rest = text, part;

    while (cursor_take_until(&rest, "://", &part)) {
        bool is_git = cursor_equals(cursor_take_while(&rest, is_in_authority), "git");

        if (cursor_starts_with(rest, "@") && !is_git)
            return true;
    }
    for (rest = text; rest.size; cursor_take_at_most(&rest, 1)) {
        part = cursor_take_while(&rest, is_alphanumeric);
        if (part.size >= TOKEN_SIZE && !cursor_is_all(part, byte_is_not_digit))
            return true;
    }
    return false;
}

static bool is_program_byte(uint8_t byte)
{
    return isalnum(byte) || strchr("\"/._-+@~", byte);
}

static bool is_plain_command(struct cursor command)
{
    struct cursor program = {0};

    cursor_take_item(&command, ' ', &program);
    return cursor_is_all(program, is_program_byte) && has_only_listed_words(command);
}

static bool is_local_command(struct cursor alias)
{
    struct cursor command = {0};

    return cursor_take_item(&alias, ' ', &command)
        && cursor_is_among(command, (const char *const *)list_of(LOCAL)->items);
}

/* One that leads to ssh stays outside: the user's keys do too, and HTTPS works as it is. */
static bool is_rewrite_to_https(const char *key)
{
    return fnmatch("url.http://*.insteadof", key, 0) == 0 || fnmatch("url.https://*.insteadof", key, 0) == 0;
}

bool git_policy_names_place(const char *key)
{
    return is_listed(PLACE, key);
}

bool git_policy_names_file(const char *key)
{
    return is_listed(FILE_NAME, key);
}

enum git_entry git_policy_entry(const struct git_setting *setting)
{
    const char *key = setting->key;
    struct cursor value = cursor_of(setting->value);
    bool is_clean = !git_may_hold_credential(cursor_of(key)) && !git_may_hold_credential(value);

    if (git_policy_names_file(key))
        return GIT_ENTERS_WITH_FILE;
    if (is_listed(IDENTITY, key))
        return GIT_ENTERS;
    if (is_listed(DRIVER, key))
        return !git_may_hold_credential(cursor_of(key)) && is_plain_command(value) ? GIT_ENTERS
                                                                                   : GIT_DRIVER_WITHHELD;

    bool enters = is_listed(BOTH, key) || is_listed(IN, key) || is_rewrite_to_https(key)
        || (is_listed(WORDS, key) && (has_only_listed_words(value) || is_local_command(value)))
        || (strcmp(key, "safe.directory") == 0 && cursor_equals(value, "*"));
    return enters && is_clean ? GIT_ENTERS : GIT_STAYS_OUTSIDE;
}

static bool is_login_byte(uint8_t byte)
{
    return isalnum(byte) || strchr("-_.@", byte);
}

/* SCHEME://... or USER@HOST:PATH. With two colons, git would run a helper of that name. */
static bool is_network_url(struct cursor value)
{
    static const char *const schemes[] = {"https", "http", "ssh", "git", NULL};
    struct cursor start = cursor_take_while(&value, is_login_byte);

    if (cursor_skip(&value, "://"))
        return cursor_is_among(start, schemes);
    return start.size && !cursor_starts_with(start, "-") && cursor_skip(&value, ":")
        && !cursor_starts_with(value, ":");
}

static bool is_in_trees(const struct git_place *place, const char *start, struct cursor path)
{
    bool is_plain =
        (cursor_skip(&path, "file://") ? !cursor_contains(path, "%") && cursor_starts_with(path, "/")
                                       : !cursor_contains(path, ":"))
        && !cursor_starts_with(path, "~") && !cursor_starts_with(path, "-");
    char *real = is_plain ? path_resolve_from(start, path) : NULL;
    bool is_inside = real && path_is_within_any(real, place->trees);

    free(real);
    return is_inside;
}

static bool is_of_submodule(const struct git_place *place)
{
    return fnmatch("*/.git/modules/*", place->path, 0) == 0
        || fnmatch("*/worktrees/*/modules/*", place->path, 0) == 0;
}

/* A work tree elsewhere would move hooks that are named by a relative path. Only a submodule needs one. */
static bool names_harmless_place(const char *key, struct cursor value, const struct git_place *place)
{
    char *git_folder = folder_of(place->path), *above = folder_of(git_folder);
    const char *top = path_is_within_any(above, place->trees) ? above : git_folder;
    bool is_harmless = strcmp(key, "core.worktree") == 0
        ? (place->is_new || is_of_submodule(place)) && is_in_trees(place, git_folder, value)
        : is_listed(PLACE, key) && (is_network_url(value) || is_in_trees(place, top, value));

    free(above);
    free(git_folder);
    return is_harmless;
}

static bool is_harmless(const struct git_setting *setting, const struct git_place *place)
{
    const char *key = setting->key;
    struct cursor value = cursor_of(setting->value);

    if (is_listed(LFS, key))
        return cursor_skip(&value, "git-lfs ") && has_only_listed_words(value);
    return is_listed(IDENTITY, key) || is_listed(BOTH, key) || is_listed(OUT, key)
        || (is_listed(WORDS, key) && has_only_listed_words(value)) || names_harmless_place(key, value, place);
}

/* What makes two settings the same. A branch or a remote takes its settings along when it is renamed. */
static struct cursor identify(const struct git_setting *setting, struct text *scratch)
{
    struct cursor key = cursor_of(setting->key);

    text_free(scratch);
    if (git_key_subsection(key.data).size
        && (cursor_starts_with(key, "branch.") || cursor_starts_with(key, "remote.")))
        text_printf(scratch, "%.*s.*%s", (int)strcspn(key.data, "."), key.data, strrchr(key.data, '.'));
    else
        text_add_bytes(scratch, key);
    if (setting->value)
        text_printf(scratch, "\n%s", setting->value);
    return text_cursor(scratch);
}

static bool refuse(const char *key, struct error *error)
{
    return fail(error, "the git setting %s was not saved, because %s. If you want it, set it outside the box",
                key,
                is_listed(PLACE, key) ? "it names neither a server nor a folder in the workspace"
                                      : "it could make git run a program or read a file outside the box");
}

/* The user may have set it to check each commit, or to choose a key. */
static bool may_go(const struct git_setting *setting, const struct git_place *place)
{
    static const char *const sections[] = {"branch", "remote", "submodule", NULL};

    return cursor_is_among((struct cursor){setting->key, strcspn(setting->key, ".")}, sections)
        || is_harmless(setting, place);
}

bool git_policy_allows(struct cursor before, struct cursor after, const struct git_place *place,
                       struct text *kept, struct error *error)
{
    struct git_config old = {0}, new = {0};
    struct table known = {0}, staying = {0};
    struct text scratch = {0};
    bool allows =
        git_config_parse(&new, after) || fail(error, "the settings were not saved: they cannot be read");

    git_config_parse(&old, before);
    for (size_t i = 0; i < old.count; i++)
        table_put(&known, identify(&old.settings[i], &scratch), &known);
    for (size_t i = 0; i < new.count; i++) {
        const struct git_setting *setting = &new.settings[i];

        if (!table_get(&known, identify(setting, &scratch)) && !is_harmless(setting, place))
            allows = allows && refuse(setting->key, error);
        else if (kept)
            git_config_write(kept, setting->key, setting->value);
        table_put(&staying, identify(setting, &scratch), &staying);
    }
    for (size_t i = 0; allows && !kept && i < old.count; i++)
        if (!table_get(&staying, identify(&old.settings[i], &scratch)) && !may_go(&old.settings[i], place))
            allows = fail(error, "%s was not removed: it can be changed only outside the box",
                          old.settings[i].key);
    table_free(&staying, NULL);
    table_free(&known, NULL);
    text_free(&scratch);
    git_config_free(&new);
    git_config_free(&old);
    return allows;
}

char *git_policy_moved_remote(struct cursor before, struct cursor after)
{
    struct git_config old = {0}, new = {0};
    struct table remotes = {0}, urls = {0};
    char *moved = NULL;

    git_config_parse(&old, before);
    git_config_parse(&new, after);
    for (size_t i = 0; i < old.count + new.count && !moved; i++) {
        struct git_setting *setting = i < old.count ? &old.settings[i] : &new.settings[i - old.count];
        struct cursor remote = git_key_subsection(setting->key), url = cursor_of(setting->value);
        bool is_url = cursor_ends_with(cursor_of(setting->key), "url");

        if (!is_listed(PLACE, setting->key) || cursor_starts_with(cursor_of(setting->key), "submodule."))
            continue;
        if (i < old.count && is_url) {
            table_put(&remotes, remote, setting);
            table_put(&urls, url, setting);
        } else if (i < old.count) {
            table_put(&urls, url, setting);
        } else if (!table_get(&urls, url)
                   && (is_url ? table_get(&remotes, remote) != NULL
                              : cursor_contains(url, ":") || strstr(setting->key, ".push"))) {
            moved = copy_string(setting->key);
        }
    }
    table_free(&remotes, NULL);
    table_free(&urls, NULL);
    git_config_free(&new);
    git_config_free(&old);
    return moved;
}

/* For a message between double quotes. Its only escapes stand for newlines. */
static bool skip_message(struct cursor *rest)
{
    struct cursor message, part;

    if (!cursor_take_until(rest, "\"", &message) || cursor_contains(message, "$")
        || cursor_contains(message, "`"))
        return false;
    while (cursor_take_until(&message, "\\", &part))
        if (!cursor_skip(&message, "n"))
            return false;
    return true;
}

static bool skip_check_for_lfs(struct cursor *rest)
{
    return !cursor_skip(rest, "command -v git-lfs >/dev/null 2>&1 || { ")
        || ((cursor_skip(rest, "echo >&2 \"") || cursor_skip(rest, "printf >&2 \"\\n%s\\n\\n\" \""))
            && skip_message(rest) && cursor_skip(rest, "; exit 2; }\n"));
}

bool git_hook_is_lfs(const char *name, struct cursor content)
{
    static const char *const names[] = {"pre-push", "post-checkout", "post-commit", "post-merge", NULL};

    return cursor_is_among(cursor_of(name), names) && cursor_skip(&content, "#!/bin/sh\n")
        && skip_check_for_lfs(&content) && cursor_skip(&content, "git lfs ") && cursor_skip(&content, name)
        && cursor_equals(content, " \"$@\"\n");
}
