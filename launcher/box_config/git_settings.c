#include "launcher/box_config/git_settings.h"

#include <string.h>
#include <unistd.h>

#include "launcher/box_config/git_advice.h"
#include "launcher/git/obeyed.h"
#include "launcher/git/policy.h"
#include "lib/base/file.h"
#include "lib/base/memory.h"
#include "lib/keys/client_environment.h"

enum { DEPTH_LIMIT = 10, FILE_LIMIT = 256 };

struct copying {
    struct box_plan *plan;
    const struct boundary *boundary;
    const struct git_paths *git;
    struct text *advice;
    struct text defaults; /* settings that come before all others */
    unsigned file_count;
};

/* Returns its path in the box, allocated. Frees the content. */
static char *add_file(struct copying *copying, struct text *content)
{
    char *path = format_string("%s/git/%zu", copying->plan->files, copying->plan->file_paths.count);

    plan_add_file(copying->plan, path, text_string(content));
    text_free(content);
    return path;
}

/* Follows no link that a box could have made. */
static bool read_trusted(struct copying *copying, const char *path, struct text *content)
{
    char *real = copying->file_count++ < FILE_LIMIT ? boundary_resolve(copying->boundary, path, NULL) : NULL;
    bool is_read =
        real && !boundary_is_private(copying->boundary, real) && path_read(real, GIT_FILE_LIMIT, content);

    free(real);
    return is_read;
}

/* A downloaded repository's settings could name a private key as their list of files to ignore. */
static bool may_name(const struct copying *copying, const char *file, const char *named)
{
    static const char *const usual[] = {"*ignore",         "*gitignore[-_.]*", "*excludes",
                                        "*gitattributes*", ".gitmessage*",     NULL};
    char *real = path_resolve(file, NULL, NULL);
    bool is_fine = real && !boundary_is_writable(copying->boundary, real)
        && !path_is_within_any(real, &copying->git->trees);

    free(real);
    return is_fine || name_matches_any(path_name(named), usual);
}

/* The path of its copy, allocated; NULL where there is nothing to read. */
static char *copy_file(struct copying *copying, const char *path)
{
    struct text content = {0};

    return read_trusted(copying, path, &content) ? add_file(copying, &content) : NULL;
}

static bool is_literal_byte(uint8_t byte)
{
    return !strchr("*?[\\", byte);
}

/* In the box ~ is another folder, and a copy lies elsewhere. Adds nothing for a pattern that no repository of
 * this run can match, since that may name another client. */
static void add_folder_pattern(const struct copying *copying, struct text *key, struct cursor written,
                               const char *file)
{
    const struct boundary *boundary = copying->boundary;
    const struct strings *trees = &copying->git->trees;
    bool is_here = cursor_skip(&written, "./");
    char *pattern = cursor_copy(written),
         *whole = git_setting_path(pattern, is_here ? file : NULL, boundary->user_home);
    struct cursor rest = cursor_of(whole), start = cursor_take_while(&rest, is_literal_byte);

    while (start.size && (rest.size || cursor_ends_with(cursor_of(whole), "/")) && whole[start.size] != '/')
        start.size--;

    char *fixed = *whole == '/' ? path_resolve_from("/", start) : NULL;
    bool can_match = !fixed, ignores_case = strstr(key->data, "/i:") && fixed && access(fixed, F_OK) != 0;
    for (size_t i = 0; fixed && i < trees->count; i++) {
        const char *tree = boundary_original(boundary, trees->items[i]);

        can_match |= path_is_within(fixed, tree) || path_is_within(tree, fixed) || ignores_case;
    }
    if (fixed && boundary->copies)
        git_add_pattern(key, cursor_of(boundary->copies));
    if (fixed && strcmp(fixed, "/") != 0)
        git_add_pattern(key, cursor_of(fixed));
    text_printf(key, "%s.path", fixed ? whole + start.size : whole);
    if (!can_match)
        text_free(key);
    free(fixed);
    free(whole);
    free(pattern);
}

/* The key of an include, as the box needs it. Empty for one that is left out. */
static void translate_include(const struct copying *copying, struct text *key, const char *written,
                              const char *file)
{
    struct cursor condition = git_key_subsection(written), kind;

    if (cursor_starts_with(condition, "gitdir") && cursor_take_until(&condition, ":", &kind)) {
        text_printf(key, "includeif.%.*s:", CURSOR_FORMAT(kind));
        add_folder_pattern(copying, key, condition, file);
    } else if (!git_may_hold_credential(condition)) {
        text_add(key, written);
    }
}

static void copy_settings(struct copying *copying, const char *file, unsigned depth, struct text *copy);

static void copy_include(struct copying *copying, const struct git_setting *setting, const char *file,
                         unsigned depth, struct text *copy)
{
    char *named = git_setting_path(setting->value, file, copying->boundary->user_home);
    struct text key = {0}, included = {0};

    translate_include(copying, &key, setting->key, file);
    if (key.size && depth < DEPTH_LIMIT)
        copy_settings(copying, named, depth + 1, &included);
    if (included.size) {
        char *path = add_file(copying, &included);

        git_config_write(copy, text_string(&key), path);
        free(path);
    }
    text_free(&key);
    free(named);
}

/* Git passes over a file that is missing, and would commit what it lists. At a folder it stops. */
static void copy_with_file(struct copying *copying, const struct git_setting *setting, const char *file,
                           struct text *copy)
{
    char *named = git_setting_path(setting->value, NULL, copying->boundary->user_home), *path = NULL;
    char *real = *named == '/' ? path_resolve(named, NULL, NULL) : NULL;

    if (!real || plan_access(copying->plan, real) != BOX_HIDDEN) {
        path = copy_string(real ? real : named);
    } else if (may_name(copying, file, named)) {
        path = copy_file(copying, named);
    } else if (access(real, F_OK) == 0) {
        path = copy_string(copying->plan->files);
        git_advise_option(copying->advice, "the repository's settings name a file", "--read", real, "");
    }
    git_config_write(copy, setting->key, path ? path : "/dev/null");
    free(real);
    free(path);
    free(named);
}

/* Git would go on without a filter that fails, and commit what the filter was to take out. */
static void require_filter(struct copying *copying, const char *key)
{
    static const char *const settings[][2] = {{"clean", "cat"}, {"smudge", "cat"}, {"required", "true"}};

    for (size_t i = 0; i < COUNT_OF(settings); i++) {
        char *name = format_string("filter.%.*s.%s", CURSOR_FORMAT(git_key_subsection(key)), settings[i][0]);

        git_config_write(&copying->defaults, name, settings[i][1]);
        free(name);
    }
}

static void copy_setting(struct copying *copying, const struct git_setting *setting, const char *file,
                         struct text *copy)
{
    enum git_entry entry = git_policy_entry(setting);
    char *value = strcmp(setting->key, "core.hookspath") == 0
        ? git_setting_path(setting->value, NULL, copying->boundary->user_home)
        : copy_string(setting->value);

    if (entry == GIT_ENTERS)
        git_config_write(copy, setting->key, value);
    if (entry == GIT_ENTERS_WITH_FILE)
        copy_with_file(copying, setting, file, copy);
    if (entry == GIT_DRIVER_WITHHELD)
        git_config_write(
            copy, setting->key,
            "echo 'dsh-airlock: this command of your git settings stays outside, as it may hold a "
            "credential; to use it, put it in the .gitconfig of the fake home' >&2; false");
    if (entry != GIT_STAYS_OUTSIDE && cursor_starts_with(cursor_of(setting->key), "filter.")
        && !cursor_ends_with(cursor_of(setting->key), ".required"))
        require_filter(copying, setting->key);
    free(value);
}

static void copy_settings(struct copying *copying, const char *file, unsigned depth, struct text *copy)
{
    struct git_config config = {0};
    struct text content = {0};

    /* Git stops at such a file outside too. With half of it, it might commit what the user ignores. */
    if (read_trusted(copying, file, &content) && !git_config_parse(&config, text_cursor(&content))) {
        text_add(copy, "[unreadable\n");
        text_add(copying->advice, "dsh-airlock: git's settings cannot be read from ");
        text_add_printable(copying->advice, cursor_of(file));
        text_add(copying->advice, "; fix that file, and start again\n");
    }
    for (size_t i = 0; i < config.count; i++) {
        if (git_key_is_include(config.settings[i].key))
            copy_include(copying, &config.settings[i], file, depth, copy);
        else
            copy_setting(copying, &config.settings[i], file, copy);
    }
    git_config_free(&config);
    text_free(&content);
}

static bool is_out_of_sight(const struct copying *copying, const char *value, const char *file)
{
    char *named = git_setting_path(value, file, copying->boundary->user_home);
    char *real = *named == '/' ? path_resolve(named, NULL, NULL) : NULL;
    bool is_unseen =
        real && (cursor_contains(cursor_of(value), "~/") || plan_access(copying->plan, real) == BOX_HIDDEN);

    free(real);
    free(named);
    return is_unseen;
}

/* The box reads a repository's settings itself, but not the user's files that they name. What takes the place
 * of such a name must outrank the repository, so it goes to `overrides`, as KEY=VALUE. */
static void copy_for_repository(struct copying *copying, const char *file, struct git_setting setting,
                                struct text *copy, struct strings *overrides)
{
    struct text included = {0}, replaced = {0}, key = {0};
    char *folder = folder_of(file);

    if (git_key_is_include(setting.key) && is_out_of_sight(copying, setting.value, file))
        copy_include(copying, &setting, file, 0, &included);
    else if (git_policy_names_file(setting.key) && is_out_of_sight(copying, setting.value, NULL))
        copy_with_file(copying, &setting, file, &replaced);

    char *low = included.size ? add_file(copying, &included) : NULL;
    char *high = replaced.size ? add_file(copying, &replaced) : NULL;
    for (const char *const *end = (const char *[]){"", "/worktrees/", NULL}; *end && (low || high); end++) {
        text_add(&key, "includeif.gitdir:");
        git_add_pattern(&key, cursor_of(folder));
        text_printf(&key, "%s.path", *end);
        if (low)
            git_config_write(copy, key.data, low);
        if (high)
            strings_printf(overrides, "%s=%s", key.data, high);
        text_free(&key);
    }
    free(low);
    free(high);
    free(folder);
}

void git_user_settings_plan(struct box_plan *plan, const struct boundary *boundary,
                            const struct scan_report *report, const struct strings *ours, struct text *advice)
{
    static const char *const usual[][2] = {{"core.excludesfile", "ignore"},
                                           {"core.attributesfile", "attributes"}};
    struct copying copying = {plan, boundary, &report->git, advice};
    struct strings files = {0}, overrides = {0}, variables = {0};
    struct text copy = {0};

    for (size_t i = 0; i < COUNT_OF(usual); i++) {
        char *named = git_user_default(boundary->user_home, usual[i][1]), *path = copy_file(&copying, named);

        if (path)
            git_config_write(&copy, usual[i][0], path);
        free(path);
        free(named);
    }
    git_user_files(boundary->user_home, &files);
    for (size_t i = 0; i < files.count; i++)
        copy_settings(&copying, files.items[i], 0, &copy);
    for (size_t i = 0; i < report->named_files.count; i += 3) {
        char **named = report->named_files.items + i;

        copy_for_repository(&copying, named[0], (struct git_setting){named[1], named[2]}, &copy, &overrides);
    }
    for (size_t i = 0; i < ours->count; i++) {
        char *key = copy_string(ours->items[i]), *value = strchr(key, '=');

        *value++ = '\0';
        git_config_write(&copy, key, value);
        free(key);
    }
    text_add_bytes(&copying.defaults, text_cursor(&copy));
    strings_printf(&variables, "GIT_CONFIG_SYSTEM=%s/gitconfig", plan->files);
    plan_add_file(plan, strchr(*variables.items, '=') + 1, text_string(&copying.defaults));
    client_add_git_settings(&variables, &overrides);
    for (size_t i = 0; i < variables.count; i++)
        plan_set_variable(plan, variables.items[i]);
    strings_free(&variables);
    strings_free(&overrides);
    strings_free(&files);
    text_free(&copy);
    text_free(&copying.defaults);
}
