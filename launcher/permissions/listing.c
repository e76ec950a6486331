#include "launcher/permissions/listing.h"

#include <string.h>

#include "lib/base/memory.h"

enum { WIDTH = 100, INDENT = 11 };

static bool says_the_same(const struct permission_rule *one, const struct permission_rule *other)
{
    return one->kind == other->kind && one->line == other->line
        && memcmp(one->rights, other->rights, sizeof one->rights) == 0;
}

/* "line 3     allow read; deny write, create for path" */
static void add_heading(struct text *text, const struct permission_rule *rule)
{
    const char *separator = "";

    if (rule->is_preset)
        text_printf(text, "%-*s", INDENT, "--strict");
    else
        text_printf(text, "line %-*zu", INDENT - (int)strlen("line "), rule->line);
    for (enum permission permission = 0; permission < PERMISSION_UNSTATED; permission++) {
        if (rule->rights[permission]) {
            text_printf(text, "%s%s ", separator, permission_names[permission]);
            right_names_add(text, rule->rights[permission]);
            separator = "; ";
        }
    }
    text_printf(text, " for %s", subject_names[rule->kind]);
}

void listing_add_permissions(struct text *text, const struct boundary *boundary,
                             const struct permissions *permissions)
{
    size_t line_start = 0;

    text_add(text, "\n# Permissions, from ");
    text_add_printable(text, cursor_of(permissions->file));
    for (const struct permission_rule *rule = permissions->rules;
         rule && rule < permissions->rules + permissions->count; rule++) {
        bool goes_on = rule > permissions->rules && says_the_same(rule - 1, rule);
        char *subject = permissions_spell(boundary, rule);

        text_add(text, goes_on ? "," : "");
        if (!goes_on || text->size - line_start + strlen(subject) > WIDTH) {
            line_start = text->size;
            text_printf(text, "\n%*s", goes_on ? INDENT + 1 : 0, "");
        }
        if (!goes_on)
            add_heading(text, rule);
        text_add(text, " ");
        text_add_printable(text, cursor_of(subject));
        free(subject);
    }
    text_add(text, "\n");
}

char *permissions_spell(const struct boundary *boundary, const struct permission_rule *rule)
{
    const char *path = rule->subject, *folders[] = {boundary->workspace, boundary->user_home};

    for (size_t i = 0; i < COUNT_OF(folders); i++) {
        if ((rule->kind == SUBJECT_PATH || rule->kind == SUBJECT_PATTERN) && folders[i][1]
            && path_is_within(path, folders[i])) {
            const char *rest = path + strlen(folders[i]);

            return format_string("%s%s", i ? "~" : ".", *rest ? rest : "/");
        }
    }
    return copy_string(path);
}

bool permissions_refuse(const struct boundary *boundary, const struct permission_rule *rule, unsigned right,
                        struct error *error)
{
    struct text name = {0};
    char *subject = permissions_spell(boundary, rule);

    right_names_add(&name, right);
    fail(error, "the user's permissions deny %s for %s, and that cannot be asked for", name.data, subject);
    text_free(&name);
    free(subject);
    return false;
}
