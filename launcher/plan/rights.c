#include "launcher/plan/rights.h"

#include <string.h>

#include "launcher/os/path.h"
#include "lib/base/memory.h"

void rights_add(struct rights *rights, const char *path, unsigned allowed, unsigned denied,
                const char *origin)
{
    rights->rules = grow_array(rights->rules, rights->count, sizeof *rights->rules);
    rights->rules[rights->count++] =
        (struct path_rule){copy_string(path), allowed, denied, copy_string(origin)};
}

unsigned rights_at(const struct rights *rights, const char *path, unsigned given)
{
    size_t depths[RIGHTS_ALL + 1] = {0};

    for (size_t i = 0; i < rights->count; i++) {
        const struct path_rule *rule = &rights->rules[i];
        size_t depth = strlen(rule->path);

        if (!path_is_within(path, rule->path))
            continue;
        for (unsigned right = 1; right < RIGHTS_ALL; right <<= 1) {
            if ((rule->allowed | rule->denied) & right && depth >= depths[right]) {
                given = rule->denied & right ? given & ~right : given | right;
                depths[right] = depth;
            }
        }
    }
    return given;
}

char *rights_format(const struct rights *rights)
{
    static const char *const names[] = {"read", "write", "create", "delete", "execute"};
    struct text text = {0};

    for (size_t i = 0; i < rights->count; i++) {
        text_add(&text, "#");
        for (size_t bit = 0; bit < COUNT_OF(names); bit++)
            text_printf(&text, " %-*s", (int)strlen(names[bit]),
                        rights->rules[i].allowed & 1U << bit ? names[bit] : "-");
        text_add(&text, "  ");
        text_add_printable(&text, cursor_of(rights->rules[i].path));
        text_add(&text, i + 1 < rights->count ? "\n" : "\n\n");
    }
    return text_release(&text);
}

void rights_free(struct rights *rights)
{
    for (size_t i = 0; i < rights->count; i++) {
        free(rights->rules[i].path);
        free(rights->rules[i].origin);
    }
    free(rights->rules);
    *rights = (struct rights){0};
}
