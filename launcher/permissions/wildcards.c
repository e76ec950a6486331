#include "launcher/permissions/wildcards.h"

#include <ctype.h>
#include <string.h>

#include "launcher/permissions/load.h"
#include "lib/base/memory.h"

#define ANY_FOLDERS "**/"

enum { ANY_FOLDERS_LIMIT = 2 };

char *wildcard_parse(const char *typed, struct error *error)
{
    struct cursor rest = cursor_of(typed), part;
    size_t any_count = 0;
    bool is_plain = cursor_skip(&rest, "./") || cursor_starts_with(rest, ANY_FOLDERS);

    /* A rule for a folder covers all in it. */
    if (cursor_ends_with(rest, "/**"))
        rest.size -= strlen("/**");
    rest.size -= cursor_ends_with(rest, "/");

    char *pattern = cursor_copy(rest);
    while (cursor_take_item(&rest, '/', &part)) {
        any_count += cursor_equals(part, "**");
        is_plain &= !cursor_is_among(part, (const char *[]){"", ".", "..", NULL});
    }
    if (is_plain && any_count <= ANY_FOLDERS_LIMIT)
        return pattern;
    fail(error,
         "a wildcard works in the workspace only, with no .. and at most two **; write it like \"**/.env*\" "
         "or ./keys/*.pem");
    free(pattern);
    return NULL;
}

/* Not fnmatch(), since brackets and question marks are only themselves: routes have such names. */
static bool matches_part(struct cursor pattern, struct cursor name)
{
    size_t at = 0, after_star = 0, star_end = 0;

    for (size_t i = 0; i < name.size;) {
        if (at < pattern.size && pattern.data[at] == '*') {
            after_star = ++at;
            star_end = i;
        } else if (at < pattern.size
                   && tolower((uint8_t)pattern.data[at]) == tolower((uint8_t)name.data[i])) {
            at++;
            i++;
        } else if (after_star) {
            at = after_star;
            i = ++star_end;
        } else {
            return false;
        }
    }
    while (at < pattern.size && pattern.data[at] == '*')
        at++;
    return at == pattern.size;
}

static bool matches_rest(struct cursor pattern, struct cursor path)
{
    struct cursor part, name;

    if (cursor_skip(&pattern, ANY_FOLDERS)) {
        while (!matches_rest(pattern, path))
            if (!cursor_take_item(&path, '/', &name))
                return false;
        return true;
    }
    if (!cursor_take_item(&pattern, '/', &part))
        return !path.size;
    return cursor_take_item(&path, '/', &name) && matches_part(part, name) && matches_rest(pattern, path);
}

bool wildcard_matches(const char *pattern, const char *path)
{
    return matches_rest(cursor_of(pattern), cursor_of(path));
}

static bool is_match(const struct permission_rule *rule, const char *workspace, const char *path)
{
    struct cursor inside = cursor_of(path);

    return cursor_skip(&inside, workspace) && cursor_skip(&inside, "/")
        && wildcard_matches(rule->subject + strlen(workspace) + 1, inside.data);
}

/* A link is only a name for what it leads to. The box could have made it, so it can only take rights away. */
static bool add_match(struct permissions *permissions, struct permission_rule rule, const char *workspace,
                      const char *path)
{
    size_t count = 0;
    bool is_known = false;

    rule.kind = SUBJECT_PATH;
    rule.pattern_size = strlen(rule.subject);
    rule.subject = path_resolve(path, NULL, NULL);
    if (!rule.subject || strcmp(rule.subject, path) != 0) {
        rule.rights[PERMISSION_DENY] |= rule.rights[PERMISSION_ASK];
        rule.rights[PERMISSION_ALLOW] = rule.rights[PERMISSION_ASK] = 0;
    }
    for (const struct permission_rule *other = permissions->rules;
         rule.subject && other < permissions->rules + permissions->count; other++) {
        count += other->pattern_size > 0;
        is_known |= other->pattern_size == rule.pattern_size
            && memcmp(other->rights, rule.rights, sizeof rule.rights) == 0
            && strcmp(other->subject, rule.subject) == 0;
    }

    bool is_new = rule.subject && !is_known && path_is_within(rule.subject, workspace)
        && strcmp(rule.subject, workspace) != 0;
    if (is_new && count < PERMISSIONS_RULE_LIMIT)
        permissions_add(permissions, &rule);
    free(rule.subject);
    return !is_new || count < PERMISSIONS_RULE_LIMIT;
}

void wildcards_match(const struct permissions *permissions, const char *workspace, const char *folder,
                     const struct walk_entry *entries, size_t count, struct strings *matches)
{
    for (size_t i = 0; i < permissions->count && path_is_within(folder, workspace); i++) {
        const struct permission_rule *rule = &permissions->rules[i];

        for (size_t j = 0; rule->kind == SUBJECT_PATTERN && j < count; j++) {
            if (!matches_part(cursor_of(path_name(rule->subject)), cursor_of(entries[j].name)))
                continue;

            char *path = format_string("%s/%s", folder, entries[j].name);
            if (is_match(rule, workspace, path))
                strings_add(matches, path);
            free(path);
        }
    }
}

bool wildcards_expand(struct permissions *permissions, const char *workspace, const struct strings *matches,
                      struct error *error)
{
    for (size_t i = 0; i < permissions->count; i++) {
        struct permission_rule rule = permissions->rules[i];

        for (size_t j = 0; rule.kind == SUBJECT_PATTERN && j < matches->count; j++)
            if (is_match(&rule, workspace, matches->items[j])
                && !add_match(permissions, rule, workspace, matches->items[j]))
                return fail(error,
                            "%s:%zu: wildcards match more than %d paths; name folders in place of files",
                            permissions->file, rule.line, PERMISSIONS_RULE_LIMIT);
    }
    return true;
}
