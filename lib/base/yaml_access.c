/* The part of yaml.h that looks into a finished tree. */
#include "lib/base/yaml.h"

#include <string.h>

#include "lib/base/spelling.h"

const struct yaml_node *yaml_member(const struct yaml_node *map, const char *key)
{
    for (size_t i = 0; map && map->kind == NODE_MAP && i < map->count; i++)
        if (strcmp(map->items[i]->key->text, key) == 0)
            return map->items[i];
    return NULL;
}

const char *yaml_string(const struct yaml_node *map, const char *key)
{
    const struct yaml_node *member = yaml_member(map, key);

    return member ? member->text : NULL;
}

bool yaml_locate(const struct yaml_node *node, struct error *error)
{
    return fail_within(error, "%s:%u:%u", node->file, node->line, node->column);
}

bool yaml_fail(const struct yaml_node *node, struct error *error, const char *format, ...)
{
    struct text message = {0};
    va_list list;

    va_start(list, format);
    text_vprintf(&message, format, list);
    va_end(list);
    fail(error, "%s", text_string(&message));
    text_free(&message);
    return yaml_locate(node, error);
}

static bool expect(const struct yaml_node *node, bool fits, const char *shape, struct error *error)
{
    if (node->tag)
        return yaml_fail(node, error,
                         "YAML reads a leading ! as a tag; remove it, or put the value in quotes");
    if (!fits && node->key)
        return yaml_fail(node, error, "\"%s\" takes %s", node->key->text, shape);
    return fits || yaml_fail(node, error, "expected %s", shape);
}

static bool is_listed(const char *word, const char *const *words)
{
    while (*words && strcmp(*words, word) != 0)
        words++;
    return *words != NULL;
}

bool yaml_expect_map(const struct yaml_node *node, const char *const *keys, struct error *error)
{
    struct text advice = {0};
    bool fits = node->kind == NODE_MAP || node->kind == NODE_NULL;

    if (!fits)
        text_printf(&advice, "lines of the form \"key: value\", with keys such as \"%s\"", keys[0]);
    fits = expect(node, fits, text_string(&advice), error);
    for (size_t i = 0; fits && i < node->count; i++) {
        const struct yaml_node *key = node->items[i]->key;

        if (!is_listed(key->text, keys)) {
            spelling_advise(&advice, key->text, keys);
            fits = yaml_fail(key, error, "unknown key \"%.80s\"; %s", key->text, text_string(&advice));
        }
    }
    text_free(&advice);
    return fits;
}

bool yaml_expect_version(const struct yaml_node *root, struct error *error)
{
    const struct yaml_node *version = yaml_member(root, "version");
    struct cursor number = cursor_of(yaml_string(root, "version"));

    return !version || cursor_equals(number, "1") || cursor_equals(number, "1.0")
        || yaml_fail(version, error, "this program reads only \"version: 1\"; correct it, or upgrade");
}

bool yaml_expect_list(const struct yaml_node *node, struct error *error)
{
    return !node
        || expect(node, node->kind == NODE_LIST || node->kind == NODE_NULL,
                  "a list; write [one, two], or start each item's line with \"- \"", error);
}

bool yaml_expect_scalar(const struct yaml_node *node, struct error *error)
{
    return expect(node, node->kind == NODE_SCALAR,
                  node->kind == NODE_NULL ? "a value, and none is given"
                                          : "a single value; put it in quotes if it has brackets or \": \"",
                  error);
}

bool yaml_to_flag(const struct yaml_node *node, bool *flag, struct error *error)
{
    static const char *const yes[] = {"true", "yes", "on", NULL}, *const no[] = {"false", "no", "off", NULL};

    if (!node)
        return true;
    *flag = cursor_is_among(cursor_of(node->text), yes);
    return expect(node, *flag || cursor_is_among(cursor_of(node->text), no), "true or false", error);
}
