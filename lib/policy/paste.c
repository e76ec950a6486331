/* The part of edit.h that turns what people paste into rules. */
#include "lib/policy/edit.h"

#include <string.h>

#include "lib/base/memory.h"
#include "lib/policy/load.h"
#include "lib/policy/pattern.h"
#include "lib/policy/preset.h"

enum { PORT_SSH = 22, PORT_GIT = 9418 };

static const struct {
    const char *prefix;
    uint16_t port; /* 0 for the web's */
} schemes[] = {
    {"https://", 0},      {"http://", 0},           {"wss://", 0},        {"ws://", 0}, {"git+https://", 0},
    {"ssh://", PORT_SSH}, {"git+ssh://", PORT_SSH}, {"git://", PORT_GIT},
};

static void add_item(struct edit *edit, char *name, bool is_preset)
{
    edit->items = grow_array(edit->items, edit->count, sizeof *edit->items);
    edit->items[edit->count++] = (struct edit_item){name, is_preset, edit->options};
}

void edit_add_endpoint(struct edit *edit, const struct endpoint *endpoint)
{
    char rule[PATTERN_TEXT_SIZE];

    BEST_EFFORT(edit_add_pasted(edit, cursor_of(pattern_suggest(endpoint, rule)), NULL));
}

/* `deny` and `trap` hold no presets, so they get its hosts. */
static bool add_preset(struct edit *edit, const char *name, struct error *error)
{
    if (edit->action != EDIT_DENY && edit->action != EDIT_TRAP) {
        add_item(edit, copy_string(name), true);
        return true;
    }

    char *rules = format_string("presets: [%s]", name);
    struct policy *policy =
        policy_load(&(struct policy_source){.run_rules = rules, .skips_network = true}, error);
    size_t before = edit->count;
    const struct rule *rule;

    free(rules);
    if (!policy)
        return false;
    for (size_t i = 0; (rule = policy_rule(policy, i)); i++)
        if (rule->origin == ORIGIN_PRESET)
            add_item(edit, copy_string(rule->text), false);
    policy_free(policy);
    return edit->count > before
        || fail(error, "the preset %s names no host; to turn it off, use remove instead", name);
}

static bool is_in_authority(uint8_t byte)
{
    return byte != '/' && byte != '?' && byte != '#';
}

/* Reduces a URL, or git's user@host:path, to HOST or HOST:PORT. `port` becomes the one that the form implies.
 */
static struct cursor take_authority(struct cursor *pasted, uint16_t *port)
{
    size_t scheme = 0;
    struct cursor user, host;

    while (scheme < COUNT_OF(schemes) && !cursor_skip_any_case(pasted, schemes[scheme].prefix))
        scheme++;
    *port = scheme < COUNT_OF(schemes) ? schemes[scheme].port : 0;

    struct address_range range;
    if (scheme == COUNT_OF(schemes)
        && (address_range_parse(*pasted, &range) || cursor_contains(*pasted, "://")))
        return cursor_take_at_most(pasted, pasted->size); /* for pattern_parse() to explain */

    struct cursor authority = cursor_take_while(pasted, is_in_authority);
    if (cursor_contains(authority, "\\") || !cursor_take_until(&authority, "@", &user)
        || scheme < COUNT_OF(schemes) || cursor_contains(user, ":"))
        return authority;
    *port = PORT_SSH;
    if (cursor_starts_with(authority, "[") && cursor_take_until(&authority, "]", &host))
        return (struct cursor){host.data, host.size + 1};
    return cursor_take_until(&authority, ":", &host) ? host : authority;
}

static bool add_host(struct edit *edit, struct cursor pasted, struct error *error)
{
    char text[PATTERN_TEXT_SIZE];
    struct pattern pattern;
    uint16_t port;

    if (!pattern_parse(take_authority(&pasted, &port), &pattern, error))
        return false;
    if (!pattern.port)
        pattern.port = port;
    add_item(edit, copy_string(pattern_format(&pattern, text)), false);
    if (pasted.size > 1 && !port && edit->action != EDIT_REMOVE)
        strings_printf(&edit->notes, "a rule covers the whole host, not only that path: %s", text);
    return true;
}

static struct cursor without_wrapping(struct cursor pasted)
{
    static const char *const pairs[][2] = {{"- ", ""}, {"", ","}, {"\"", "\""}, {"'", "'"}, {"<", ">"}};

    for (size_t i = 0; i < COUNT_OF(pairs); i++) {
        struct cursor inner = pasted = cursor_trim(pasted);

        if (cursor_skip(&inner, pairs[i][0]) && cursor_ends_with(inner, pairs[i][1]))
            pasted = (struct cursor){inner.data, inner.size - strlen(pairs[i][1])};
    }
    return pasted;
}

/* A word with no dot is far more often a misspelt preset than a host. */
bool edit_add_pasted(struct edit *edit, struct cursor pasted, struct error *error)
{
    struct host word;

    pasted = without_wrapping(pasted);
    if (cursor_contains(pasted, ".") || !host_parse(pasted, &word, NULL) || word.is_address
        || host_is_localhost(&word))
        return add_host(edit, pasted, error);
    if (preset_find(word.name, error))
        return add_preset(edit, word.name, error);
    if (edit->action == EDIT_REMOVE)
        return add_host(edit, pasted, error);
    return error && fail(error, "%s\nfor a host of that name, write \"%s.\"", error->text, word.name);
}

void edit_free(struct edit *edit)
{
    for (size_t i = 0; i < edit->count; i++)
        free(edit->items[i].name);
    free(edit->items);
    text_free(&edit->before);
    text_free(&edit->after);
    strings_free(&edit->notes);
}
