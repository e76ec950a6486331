#include "launcher/permissions/load.h"

#include <errno.h>
#include <string.h>

#include "launcher/paths/homes.h"
#include "launcher/permissions/programs.h"
#include "launcher/permissions/wildcards.h"
#include "lib/base/file.h"
#include "lib/base/memory.h"
#include "lib/base/profile.h"
#include "lib/base/spelling.h"

#define STRICT_PRESET "permissions/strict.yaml"
#define EXAMPLE "{path: ./data, ask: [delete]}"

static const char *const file_keys[] = {"rules", "limits", "version", NULL};
static const char *const rule_keys[] = {"path", "program",   "command", "tool",     "allow", "ask",
                                        "deny", "workspace", "calls",   "failures", NULL};

struct loader {
    struct permissions *permissions;
    const struct boundary *boundary;
    struct links *links;
    bool is_preset;
    size_t subject_count;
    struct programs programs;
    struct error *error;
};

/* Many of the preset's programs are one file, or lie in a folder that it allows. Each rule costs every box.
 */
static void add_path_rule(struct loader *loader, const struct permission_rule *rule)
{
    struct ruling earlier = {PERMISSION_UNSTATED};

    if (rule->is_preset && rule->rights[PERMISSION_ALLOW] == RIGHT_EXECUTE)
        earlier = permissions_for_path(loader->permissions, rule->subject, RIGHT_EXECUTE);
    if (earlier.permission != PERMISSION_ALLOW)
        permissions_add(loader->permissions, rule);
}

static char *expand_path(const struct loader *loader, const struct yaml_node *node)
{
    struct cursor rest = cursor_of(node->text);

    if (cursor_equals(rest, "~") || cursor_starts_with(rest, "~/"))
        return format_string("%s%s", loader->boundary->user_home, node->text + 1);
    if (cursor_equals(rest, ".") || cursor_starts_with(rest, "./") || cursor_starts_with(rest, "../"))
        return format_string("%s/%s", boundary_original(loader->boundary, loader->boundary->workspace),
                             node->text);
    if (cursor_starts_with(rest, "/"))
        return copy_string(node->text);
    yaml_fail(node, loader->error,
              "start \"%.200s\" with ./ for the workspace, ~/ for your home, or /; for a program on PATH, "
              "write \"program:\" in place of \"path:\"",
              node->text);
    return NULL;
}

/* An ephemeral run's copy lies outside the folders that hold the real workspace, and their rules follow it.
 */
static void add_for_copies(struct loader *loader, struct permission_rule rule)
{
    const struct boundary *boundary = loader->boundary;
    const char *folder = rule.subject;

    for (size_t i = 0; i < boundary->originals.count; i++) {
        if (path_is_within(boundary->originals.items[i], folder)) {
            rule.subject = format_string("%s%s", boundary->copies, folder[1] ? folder : "");
            permissions_add(loader->permissions, &rule);
            free(rule.subject);
            return;
        }
    }
}

static bool add_wildcard(struct loader *loader, const struct yaml_node *node, struct permission_rule rule)
{
    char *pattern = wildcard_parse(node->text, loader->error);

    if (!pattern)
        return yaml_locate(node, loader->error);
    rule.kind = SUBJECT_PATTERN;
    rule.subject = format_string("%s/%s", loader->boundary->workspace, pattern);
    permissions_add(loader->permissions, &rule);
    free(rule.subject);
    free(pattern);
    return true;
}

/* The box uses its own copy of what lies in the fake home, so the rule is for that. The original is read-only
 * anyway, and is all there is where the box's home has a link. Another workspace's home is out of reach. */
static void add_for_home(struct loader *loader, struct permission_rule rule)
{
    const struct boundary *boundary = loader->boundary;
    const char *name = homes_name_in_own(boundary->fake_home,
                                         boundary_original(boundary, boundary->workspace), rule.subject);

    if (!name)
        return;

    char *copy = format_string("%s%s", boundary->home, name);
    struct permission_rule for_copy = rule;
    unsigned stated = 0;

    for_copy.subject = boundary_resolve(boundary, copy, NULL);
    if (for_copy.subject)
        permissions_add(loader->permissions, &for_copy);
    for (size_t i = 0; i < COUNT_OF(rule.rights); i++)
        stated |= rule.rights[i] &= ~RIGHTS_TO_CHANGE;
    if (stated && name == rule.subject + strlen(boundary->fake_home))
        permissions_add(loader->permissions, &rule);
    free(for_copy.subject);
    free(copy);
}

/* A deny that was meant in another syntax would protect nothing. */
static bool add_path(struct loader *loader, const struct yaml_node *node, struct permission_rule *rule)
{
    if (strchr(node->text, '\\') || strstr(node->text, "${")
        || (strchr(node->text, '*') && strchr(node->text, '{')))
        return yaml_fail(node, loader->error,
                         "a path takes no backslash, variable or list in braces; write each path out");
    if (strchr(node->text, '*'))
        return add_wildcard(loader, node, *rule);

    char *path = expand_path(loader, node);
    if (!path)
        return false;
    rule->subject = boundary_trace(loader->boundary, path, loader->links, loader->error);

    bool is_fine = rule->subject != NULL;
    if (is_fine && path_is_within(rule->subject, loader->boundary->fake_home)) {
        add_for_home(loader, *rule);
    } else if (is_fine) {
        add_path_rule(loader, rule);
        add_for_copies(loader, *rule);
    }
    free(rule->subject);
    free(path);

    /* What a preset allows by name, such as node_modules, may be a link, and then gets nothing. */
    return is_fine || (loader->is_preset && !rule->rights[PERMISSION_ASK])
        || yaml_locate(node, loader->error);
}

static bool add_program(struct loader *loader, const struct yaml_node *node, struct permission_rule *rule)
{
    struct strings paths = {0};

    if (strpbrk(node->text, "/* "))
        return yaml_fail(node, loader->error, "\"program\" takes one name, such as gh; or use \"path:\"");
    programs_find(&loader->programs, node->text, &paths);
    if (loader->is_preset)
        programs_add_parts(&loader->programs, &paths);
    for (size_t i = 0; i < paths.count; i++) {
        rule->subject = paths.items[i];
        add_path_rule(loader, rule);
    }

    bool is_found = paths.count > 0;
    strings_free(&paths);
    return is_found || loader->is_preset
        || yaml_fail(node, loader->error, "there is no %.200s on PATH; correct the name, or remove the rule",
                     node->text);
}

static bool add_pattern(struct loader *loader, const struct yaml_node *node, struct permission_rule *rule)
{
    if (rule->kind == SUBJECT_COMMAND && strpbrk(node->text, "*/") && strcmp(node->text, EVERY_COMMAND) != 0)
        return yaml_fail(node, loader->error,
                         "\"command\" takes a program's name and first words, such as git push; or \"*\"");
    rule->subject = node->text;
    permissions_add(loader->permissions, rule);
    return true;
}

static const struct subject_form {
    const char *key;
    enum subject_kind kind;
    unsigned rights;
    bool (*add)(struct loader *, const struct yaml_node *, struct permission_rule *);
} subject_forms[] = {
    {"path", SUBJECT_PATH, RIGHTS_ALL, add_path},
    {"program", SUBJECT_PATH, RIGHT_EXECUTE, add_program},
    {"command", SUBJECT_COMMAND, RIGHT_RUN | RIGHT_NETWORK, add_pattern},
    {"tool", SUBJECT_TOOL, RIGHT_RUN, add_pattern},
};

/* A single value stands for a list of one. */
static size_t count_values(const struct yaml_node *node)
{
    return !node ? 0 : node->kind == NODE_LIST && !node->tag ? node->count : 1;
}

static const struct yaml_node *value_at(const struct yaml_node *node, size_t index, struct error *error)
{
    const struct yaml_node *value = node->kind == NODE_LIST && !node->tag ? node->items[index] : node;

    if (!yaml_expect_scalar(value, error))
        return NULL;
    if (cursor_trim(cursor_of(value->text)).size == strlen(value->text) && value->text[0])
        return value;
    yaml_fail(value, error, "this value is empty, or starts or ends with white space");
    return NULL;
}

static bool refuse_right(const struct yaml_node *word, const struct subject_form *form, struct error *error)
{
    const char *choices[COUNT_OF(rule_keys)] = {0};
    struct text advice = {0};

    for (unsigned bit = 0, count = 0; right_names[bit]; bit++)
        if (form->rights & 1U << bit)
            choices[count++] = right_names[bit];
    if (strpbrk(word->text, ", "))
        text_add(&advice, "write several as [read, write]");
    else
        spelling_advise(&advice, word->text, choices);
    yaml_fail(word, error, "\"%.80s\" is not a right on a %s; %s", word->text, form->key,
              text_string(&advice));
    text_free(&advice);
    return false;
}

static bool has_counts(const struct yaml_node *item)
{
    return yaml_member(item, "calls") || yaml_member(item, "failures");
}

static bool read_rights(const struct yaml_node *item, const struct subject_form *form,
                        struct permission_rule *rule, struct error *error)
{
    unsigned named = 0;

    for (enum permission permission = 0; permission < PERMISSION_UNSTATED; permission++) {
        const struct yaml_node *list = yaml_member(item, permission_names[permission]), *word;

        for (size_t i = 0; i < count_values(list); i++) {
            if (!(word = value_at(list, i, error)))
                return false;

            unsigned right = right_named(cursor_of(word->text)) & form->rights;
            if (!right)
                return refuse_right(word, form, error);
            if (named & right & ~rule->rights[permission])
                return yaml_fail(word, error, "this rule says two things about %s; keep one", word->text);
            named |= right;
            rule->rights[permission] |= right;
        }
    }
    if (has_counts(item) && form->kind != SUBJECT_TOOL)
        return yaml_fail(item, error,
                         "\"calls\" and \"failures\" go with a tool, like {tool: web_fetch, calls: 20}");
    return named || has_counts(item)
        || yaml_fail(item, error, "this rule names no right; write it like " EXAMPLE);
}

static const struct subject_form *choose_form(const struct yaml_node *item, struct error *error)
{
    const struct subject_form *chosen = NULL;
    size_t count = 0;

    for (size_t i = 0; i < COUNT_OF(subject_forms); i++) {
        if (count_values(yaml_member(item, subject_forms[i].key))) {
            chosen = &subject_forms[i];
            count++;
        }
    }
    if (count != 1)
        yaml_fail(item, error, "a rule takes one of path, program, command and tool, like " EXAMPLE);
    return count == 1 ? chosen : NULL;
}

/* Takes all rights from a rule that is for another workspace. A box in some other workspace may have made a
 * link on the way, so through one a rule can only hold rights back. */
static bool limit_to_workspace(const struct loader *loader, const struct yaml_node *node,
                               struct permission_rule *rule, bool *is_elsewhere)
{
    if (!yaml_expect_scalar(node, loader->error))
        return false;
    if (node->text[0] != '/' && !cursor_starts_with(cursor_of(node->text), "~/"))
        return yaml_fail(node, loader->error, "\"workspace\" takes one folder that starts with ~/ or /");

    struct links links = {0};
    char *named = expand_path(loader, node), *folder = path_resolve(named, &links, NULL);

    *is_elsewhere =
        !folder || strcmp(folder, boundary_original(loader->boundary, loader->boundary->workspace)) != 0;
    if (*is_elsewhere)
        memset(rule->rights, 0, sizeof rule->rights);
    if (links.paths.count)
        rule->rights[PERMISSION_ALLOW] = 0;
    links_free(&links);
    free(folder);
    free(named);
    return true;
}

static bool add_rule(struct loader *loader, const struct yaml_node *item)
{
    struct error *error = loader->error;
    const struct subject_form *form =
        yaml_expect_map(item, rule_keys, error) ? choose_form(item, error) : NULL;

    if (!form)
        return false;

    struct permission_rule rule = {form->kind, .is_preset = loader->is_preset};
    const struct yaml_node *subjects = yaml_member(item, form->key), *subject;
    if (subjects->kind == NODE_NULL && subjects->end > subjects->start)
        return yaml_fail(subjects, error, "YAML reads a bare ~ or null as nothing; for your home write ~/");
    if (!read_rights(item, form, &rule, error))
        return false;

    const struct yaml_node *workspace = yaml_member(item, "workspace");
    bool is_elsewhere = false;
    if (workspace && !limit_to_workspace(loader, workspace, &rule, &is_elsewhere))
        return false;

    bool applies =
        rule.rights[PERMISSION_ALLOW] || rule.rights[PERMISSION_ASK] || rule.rights[PERMISSION_DENY];
    for (size_t i = 0; (applies || (has_counts(item) && !is_elsewhere)) && i < count_values(subjects); i++) {
        if (!(subject = value_at(subjects, i, error)))
            return false;
        if (++loader->subject_count > PERMISSIONS_RULE_LIMIT)
            return yaml_fail(subject, error, "there are more than %d rules; name folders in place of files",
                             PERMISSIONS_RULE_LIMIT);
        rule.line = loader->is_preset ? 0 : subject->line;
        if (applies && !form->add(loader, subject, &rule))
            return false;
        if (!limits_read_tool(&loader->permissions->limits, item, subject->text, error))
            return false;
    }
    return true;
}

static bool add_document(struct loader *loader, const struct yaml_node *root)
{
    const struct yaml_node *rules = yaml_member(root, "rules"), *version = yaml_member(root, "version");

    if (!yaml_expect_map(root, file_keys, loader->error) || !yaml_expect_list(rules, loader->error))
        return false;
    if (version && !cursor_equals(cursor_of(version->text), "1"))
        return yaml_fail(version, loader->error, "only \"version: 1\" can be read; correct it, or upgrade");
    if (!limits_read_map(&loader->permissions->limits, yaml_member(root, "limits"), loader->error))
        return false;

    bool done = true;
    loader->programs.boundary = loader->boundary;
    for (size_t i = 0; done && rules && i < rules->count; i++)
        done = add_rule(loader, rules->items[i]);
    programs_free(&loader->programs);
    return done;
}

bool permissions_read(struct permissions *permissions, const struct boundary *boundary,
                      const struct yaml_node *root, struct links *links, struct error *error)
{
    return add_document(&(struct loader){permissions, boundary, links, .error = error}, root);
}

/* Fails if the box could change the rules' file, or one of the `links` by which they name their paths. */
static bool settle_grants(struct boundary *boundary, const struct permissions *permissions,
                          const struct links *links, struct error *error)
{
    for (size_t i = 0; i < permissions->count; i++) {
        const struct permission_rule *rule = &permissions->rules[i];

        if ((rule->rights[PERMISSION_ALLOW] | rule->rights[PERMISSION_ASK]) & RIGHTS_TO_CHANGE
            && !boundary_is_writable(boundary, rule->subject))
            strings_add(&boundary->granted, rule->subject);
    }
    if (!boundary_trusts_links(boundary, links, error))
        return fail_within(error, "%s", permissions->file);

    char *file = boundary_resolve(boundary, permissions->file, error);
    bool is_fine = file
        && (!boundary_is_writable(boundary, file)
            || fail(error, "%s lies where the box could write it; rule files can never be opened for writing",
                    file));
    free(file);
    return is_fine;
}

static bool add_users(struct permissions *permissions, struct boundary *boundary, struct error *error)
{
    struct text content = {0};
    struct links links = {0};
    struct stat status;

    if (lstat(permissions->file, &status) != 0 && errno == ENOENT)
        return true;

    struct yaml_node *root = file_read(permissions->file, PERMISSIONS_SIZE_LIMIT, &content, error)
        ? yaml_parse(permissions->file, text_cursor(&content), error)
        : NULL;
    bool done = root && permissions_read(permissions, boundary, root, &links, error)
        && settle_grants(boundary, permissions, &links, error);

    links_free(&links);
    yaml_release(root);
    text_free(&content);
    return done;
}

/* What strict.yaml has no words for: the box's home, and a folder that is a tool's only beside that tool's
 * file. */
static void add_strict_places(struct permissions *permissions, const struct boundary *boundary)
{
    struct permission_rule rule = {
        SUBJECT_PATH, boundary->home, {[PERMISSION_ALLOW] = RIGHT_EXECUTE}, .is_preset = true};
    struct strings files = {0};
    struct stat status;

    permissions_add(permissions, &rule);
    rule.subject = format_string("%s/target", boundary->workspace);
    rule.rights[PERMISSION_ALLOW] = RIGHT_DELETE;
    profile_words("permissions/commands.txt", "owns-target", &files);
    for (size_t i = 0; i < files.count; i++) {
        char *file = format_string("%s/%s", boundary->workspace, files.items[i]);

        if (path_status(file, &status))
            permissions_add(permissions, &rule);
        free(file);
    }
    strings_free(&files);
    free(rule.subject);
}

static bool add_strict(struct permissions *permissions, const struct boundary *boundary, struct error *error)
{
    struct yaml_node *root = yaml_parse("--strict", cursor_of(profile_text(STRICT_PRESET)), error);
    bool done =
        root && add_document(&(struct loader){permissions, boundary, NULL, true, .error = error}, root);

    add_strict_places(permissions, boundary);
    yaml_release(root);
    return done;
}

bool permissions_load(struct permissions *permissions, struct boundary *boundary, bool is_strict,
                      struct error *error)
{
    return add_users(permissions, boundary, error)
        && (!is_strict || add_strict(permissions, boundary, error));
}
