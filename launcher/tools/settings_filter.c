#include "launcher/tools/settings_filter.h"

#include <ctype.h>
#include <string.h>

#include "lib/base/memory.h"
#include "lib/base/yaml.h"

enum { DEPTH_LIMIT = 16 };

struct filter {
    struct settings_rule rule;
    struct cursor rest;
    struct text name; /* of the section or element that is being read */
};

struct cursor setting_unquote(struct cursor value)
{
    struct cursor inner = value = cursor_trim(value);

    return value.size > 1 && (cursor_skip(&inner, "\"") || cursor_skip(&inner, "'"))
            && value.data[value.size - 1] == value.data[0]
        ? (struct cursor){inner.data, inner.size - 1}
        : value;
}

/* Returns the size to which the name must be cut to undo this. */
static size_t enter(struct filter *filter, struct cursor key)
{
    size_t size = filter->name.size;

    text_add(&filter->name, size ? "." : "");
    for (struct cursor byte; cursor_take(&key, 1, &byte);)
        if (!strchr("\"'[] \t", *byte.data))
            text_add_bytes(&filter->name, byte);
    return size;
}

static void ask(struct filter *filter, struct cursor value, struct text *kept)
{
    filter->rule.apply(filter->rule.owner, text_string(&filter->name), cursor_trim(value), kept);
}

/* For what is never copied. */
static void mention(struct filter *filter, struct cursor value)
{
    struct text kept = {0};

    ask(filter, value, &kept);
    text_free(&kept);
}

/* Frees `kept`, and returns whether there was any. */
static bool add_after(struct text *copy, struct cursor key, const char *separator, struct text *kept)
{
    bool is_kept = kept->size > 0;

    if (is_kept)
        text_printf(copy, "%.*s%s%s", CURSOR_FORMAT(key), separator, text_string(kept));
    text_free(kept);
    return is_kept;
}

static bool is_in_line(uint8_t byte)
{
    return byte != '\n' && byte != '\r';
}

/* Up to one of `ends` that is in no quotes and no brackets, without comments. */
static void take_toml_value(struct cursor *rest, const char *ends, struct text *value)
{
    struct cursor byte, quoted;

    for (int depth = 0; rest->size && (depth > 0 || !strchr(ends, *rest->data));) {
        cursor_take(rest, 1, &byte);
        if (*byte.data == '#') {
            cursor_take_while(rest, is_in_line);
            continue;
        }
        text_add_bytes(value, byte);
        depth += (*byte.data == '[' || *byte.data == '{') - (*byte.data == ']' || *byte.data == '}');
        if (*byte.data != '"' && *byte.data != '\'')
            continue;

        const char *quote = *byte.data == '"' ? "\"\"\"" : "'''";
        quote += cursor_skip(rest, quote + 1) ? 0 : 2;
        if (cursor_take_until(rest, quote, &quoted))
            text_printf(value, "%s%.*s%s", quote + 1, CURSOR_FORMAT(quoted), quote);
    }
}

/* Each member of an inline table is a setting of its own. */
static void filter_toml_value(struct filter *filter, struct cursor value, unsigned depth, struct text *kept)
{
    struct cursor inner = cursor_trim(value), key = {0};
    bool is_table = cursor_skip(&inner, "{");
    struct text members = {0};

    if (!is_table && !(cursor_contains(inner, "{") && cursor_skip(&inner, "["))) {
        ask(filter, value, kept);
        return;
    }
    while (depth < DEPTH_LIMIT && inner.size && (!is_table || cursor_take_until(&inner, "=", &key))) {
        size_t outer = is_table ? enter(filter, cursor_trim(key)) : filter->name.size;
        struct text member = {0}, kept_member = {0};

        take_toml_value(&inner, ",}]", &member);
        cursor_take_at_most(&inner, 1);
        filter_toml_value(filter, text_cursor(&member), depth + 1, &kept_member);
        text_add(&members, members.size && kept_member.size ? ", " : "");
        add_after(&members, cursor_trim(key), is_table ? " = " : "", &kept_member);
        text_resize(&filter->name, outer);
        text_free(&member);
    }
    if (members.size)
        text_printf(kept, is_table ? "{ %s }" : "[%s]", text_string(&members));
    text_free(&members);
}

static struct cursor without_comment(struct cursor line)
{
    static const char *const marks[] = {" #", " ;", "\t#", "\t;"};

    for (size_t i = 0; i < COUNT_OF(marks); i++)
        cursor_take_until(&(struct cursor){line.data, line.size}, marks[i], &line);
    line = cursor_trim(line);
    return cursor_starts_with(line, "#") || cursor_starts_with(line, ";") ? cursor_of("") : line;
}

/* In a section, as pip has them, a value goes on in the lines that are indented further than its key. */
static void take_ini_value(struct filter *filter, bool goes_on, size_t indent, struct text *value)
{
    text_add_bytes(value, without_comment(cursor_take_while(&filter->rest, is_in_line)));
    for (struct cursor next = filter->rest; goes_on && cursor_take_until(&next, "\n", &(struct cursor){0})
         && cursor_take_while(&next, byte_is_blank).size > indent;
         filter->rest = next) {
        text_add(value, " ");
        text_add_bytes(value, without_comment(cursor_take_while(&next, is_in_line)));
    }
}

static void filter_lines(struct filter *filter, const char *format, struct text *copy)
{
    bool is_toml = strcmp(format, "toml") == 0;
    const char *separator = strcmp(format, "words") == 0 ? " " : "=";
    struct cursor heading = {0}, key;

    for (; filter->rest.size; cursor_take_at_most(&filter->rest, 1)) {
        size_t indent = cursor_take_while(&filter->rest, byte_is_blank).size;
        struct cursor start = filter->rest,
                      line = without_comment(cursor_take_while(&filter->rest, is_in_line));
        struct text value = {0}, kept = {0};
        bool has_section = filter->name.size > 0, takes_colon = has_section && !is_toml;

        if (cursor_starts_with(line, "[")) {
            heading = line;
            cursor_take_until(&(struct cursor){line.data, line.size}, "#", &heading);
            text_resize(&filter->name, 0);
            enter(filter, heading);
            continue;
        }
        if (!cursor_take_until(&line, separator, &key))
            key = line;
        if (takes_colon)
            cursor_take_until(&(struct cursor){key.data, key.size}, ":", &key);
        if (!key.size || !cursor_take(&start, key.size + 1, &line) || !is_in_line(line.data[key.size]))
            continue;
        filter->rest = start;

        size_t outer = enter(filter, key);
        if (is_toml) {
            take_toml_value(&filter->rest, "\r\n", &value);
            filter_toml_value(filter, text_cursor(&value), 0, &kept);
        } else {
            take_ini_value(filter, has_section, indent, &value);
            ask(filter, text_cursor(&value), &kept);
        }
        if (kept.size && heading.size) {
            text_printf(copy, "%.*s\n", CURSOR_FORMAT(heading));
            heading.size = 0;
        }
        if (add_after(copy, cursor_trim(key), separator, &kept))
            text_add(copy, "\n");
        text_resize(&filter->name, outer);
        text_free(&value);
    }
}

/* Writes each member of the top on a line, and what is in it in YAML's flow style. */
static void filter_yaml(struct filter *filter, const struct yaml_node *node, bool is_top, struct text *kept)
{
    struct text inner = {0};

    if (node->kind == NODE_SCALAR) {
        ask(filter, cursor_of(node->text), &inner);
        if (inner.size)
            text_add_json(kept, text_cursor(&inner));
        text_free(&inner);
    }
    for (size_t i = 0; i < node->count; i++) {
        const struct yaml_node *item = node->items[i];
        size_t outer = item->key ? enter(filter, cursor_of(item->key->text)) : filter->name.size;
        struct text member = {0}, key = {0};

        filter_yaml(filter, item, false, &member);
        if (item->key)
            text_add_json(&key, cursor_of(item->key->text));
        if (add_after(&inner, text_cursor(&key), item->key ? ": " : "", &member))
            text_add(&inner, is_top ? "\n" : ",");
        text_resize(&filter->name, outer);
        text_free(&key);
    }
    if (inner.size && is_top)
        text_add(kept, text_string(&inner));
    else if (inner.size)
        text_printf(kept, node->kind == NODE_MAP ? "{%s}" : "[%s]", text_string(&inner));
    text_free(&inner);
}

static bool is_in_tag_name(uint8_t byte)
{
    return isalnum(byte) || byte == '.' || byte == '-' || byte == '_';
}

/* Reads the content of an element, and its end tag. Attributes are left out. */
static void filter_xml(struct filter *filter, unsigned depth, struct text *kept)
{
    struct cursor content = {0}, tag;
    bool is_leaf = true;

    while (depth < DEPTH_LIMIT && cursor_take_until(&filter->rest, "<", &content)) {
        if (cursor_skip(&filter->rest, "!--") && cursor_take_until(&filter->rest, "-->", &tag))
            continue;
        if (!cursor_take_until(&filter->rest, ">", &tag) || cursor_starts_with(tag, "/"))
            break;

        struct cursor name = cursor_take_while(&tag, is_in_tag_name);
        struct text inner = {0};
        is_leaf = false;
        if (!name.size || cursor_ends_with(tag, "/"))
            continue;

        size_t outer = enter(filter, name);
        filter_xml(filter, depth + 1, &inner);
        if (inner.size)
            text_printf(kept, "<%.*s>%s</%.*s>\n", CURSOR_FORMAT(name), inner.data, CURSOR_FORMAT(name));
        text_resize(&filter->name, outer);
        text_free(&inner);
    }
    if (is_leaf)
        ask(filter, content, kept);
    else
        mention(filter, cursor_of(""));
}

static bool is_in_word(uint8_t byte)
{
    return !byte_is_space(byte);
}

static struct cursor take_netrc_word(struct cursor *rest)
{
    struct cursor quoted;

    cursor_take_while(rest, byte_is_space);
    return cursor_skip(rest, "\"") && cursor_take_until(rest, "\"", &quoted)
        ? quoted
        : cursor_take_while(rest, is_in_word);
}

/* Reads past the next "machine", and returns whether there is one. Takes nothing where `user` is NULL. */
static bool take_netrc_entry(struct cursor *rest, struct cursor *user, struct cursor *password)
{
    for (struct cursor key; (key = take_netrc_word(rest)).size;) {
        if (cursor_equals(key, "machine"))
            return true;
        if (cursor_starts_with(key, "#"))
            cursor_take_while(rest, is_in_line);
        else if (cursor_equals(key, "default") || cursor_equals(key, "macdef"))
            user = password = NULL;
        else if (user && cursor_equals(key, "login"))
            *user = take_netrc_word(rest);
        else if (password && cursor_equals(key, "password"))
            *password = take_netrc_word(rest);
        else if (user)
            take_netrc_word(rest);
    }
    return false;
}

/* The default entry is for no host in particular, and a macro's lines are not settings. */
static void filter_netrc(struct filter *filter)
{
    for (bool has_machine = take_netrc_entry(&filter->rest, NULL, NULL); has_machine;) {
        struct cursor user = {0}, password = {0};
        struct text login = {0};

        enter(filter, take_netrc_word(&filter->rest));
        enter(filter, cursor_of("password"));
        has_machine = take_netrc_entry(&filter->rest, &user, &password);
        text_add_bytes(&login, user);
        text_add(&login, ":");
        text_add_bytes(&login, password);
        mention(filter, text_cursor(&login));
        text_wipe(&login);
        text_resize(&filter->name, 0);
    }
}

void settings_filter(const char *format, struct cursor source, struct settings_rule rule, struct text *copy)
{
    struct filter filter = {rule, source};
    struct yaml_node *root = strcmp(format, "yaml") == 0 ? yaml_parse("", source, NULL) : NULL;

    cursor_skip(&filter.rest, "\xef\xbb\xbf");
    if (root)
        filter_yaml(&filter, root, true, copy);
    else if (strcmp(format, "xml") == 0)
        filter_xml(&filter, 0, copy);
    else if (strcmp(format, "netrc") == 0)
        filter_netrc(&filter);
    else if (strcmp(format, "yaml") != 0)
        filter_lines(&filter, format, copy);
    yaml_release(root);
    text_free(&filter.name);
}
