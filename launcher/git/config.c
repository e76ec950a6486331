#include "launcher/git/config.h"

#include <ctype.h>
#include <string.h>

#include "lib/base/memory.h"

enum { SETTING_LIMIT = 50 * 1000, KEY_LIMIT = 1024 };

/* The next byte. CRLF and the end of the file both count as a newline. */
static char take(struct cursor *rest)
{
    uint8_t byte;

    return cursor_skip(rest, "\r\n") || !cursor_take_u8(rest, &byte) ? '\n' : (char)byte;
}

static void add_byte(struct text *text, char byte)
{
    text_add_bytes(text, (struct cursor){&byte, 1});
}

static bool is_space(uint8_t byte)
{
    return byte_is_blank(byte) || byte == '\r';
}

static bool is_in_line(uint8_t byte)
{
    return byte != '\n';
}

static bool is_name_byte(uint8_t byte)
{
    return isalnum(byte) || byte == '-';
}

static bool is_section_byte(uint8_t byte)
{
    return is_name_byte(byte) || byte == '.';
}

static void skip_comment(struct cursor *rest)
{
    if (cursor_skip(rest, "#") || cursor_skip(rest, ";"))
        cursor_take_while(rest, is_in_line);
}

/* After the opening bracket. */
static bool read_header(struct cursor *rest, struct text *section)
{
    text_free(section);
    text_add_bytes(section, cursor_take_while(rest, is_section_byte));
    if (!section->size)
        return false;
    change_case(section->data, tolower);
    if (cursor_skip(rest, "]"))
        return true;
    if (!cursor_take_while(rest, is_space).size || !cursor_skip(rest, "\""))
        return false;
    add_byte(section, '.');
    while (!cursor_skip(rest, "\"")) {
        cursor_skip(rest, "\\");

        char byte = take(rest);
        if (byte == '\n')
            return false;
        add_byte(section, byte);
    }
    return cursor_skip(rest, "]");
}

/* After the backslash. Before a newline, it joins two lines. */
static bool read_escape(struct cursor *rest, struct text *value)
{
    static const char written[] = "tbn\\\"", meant[] = "\t\b\n\\\"";
    char byte = take(rest);
    const char *found = strchr(written, byte);

    if (found)
        add_byte(value, meant[found - written]);
    return found || byte == '\n';
}

/* After the equals sign. Spaces outside quotes count only between other bytes. */
static bool read_value(struct cursor *rest, struct text *value)
{
    for (bool is_quoted = false;;) {
        struct cursor spaces = is_quoted ? (struct cursor){0} : cursor_take_while(rest, is_space);

        if (!is_quoted)
            skip_comment(rest);

        char byte = take(rest);
        if (byte == '\n')
            return !is_quoted;
        if (value->size)
            text_add_bytes(value, spaces);
        if (byte == '"')
            is_quoted = !is_quoted;
        else if (byte != '\\')
            add_byte(value, byte);
        else if (!read_escape(rest, value))
            return false;
    }
}

static bool read_setting(struct cursor *rest, const struct text *section, struct git_config *config)
{
    struct cursor name = cursor_take_while(rest, is_name_byte);
    struct text value = {0};

    cursor_take_while(rest, byte_is_blank);

    char after = take(rest);
    bool is_read = name.size && isalpha((uint8_t)*name.data) && section->size
        && section->size + name.size < KEY_LIMIT && config->count < SETTING_LIMIT
        && (after == '\n' || (after == '=' && read_value(rest, &value)));
    if (is_read) {
        char *key = format_string("%s.%.*s", section->data, CURSOR_FORMAT(name));

        change_case(key + section->size, tolower);
        config->settings = grow_array(config->settings, config->count, sizeof *config->settings);
        config->settings[config->count++] =
            (struct git_setting){key, after == '=' ? copy_string(text_string(&value)) : NULL};
    }
    text_free(&value);
    return is_read;
}

bool git_config_parse(struct git_config *config, struct cursor content)
{
    struct text section = {0};
    bool is_fine = !content.size || !memchr(content.data, '\0', content.size);

    cursor_skip(&content, "\xef\xbb\xbf");
    while (is_fine && content.size) {
        cursor_take_while(&content, is_space);
        skip_comment(&content);
        if (cursor_skip(&content, "["))
            is_fine = read_header(&content, &section);
        else if (content.size && !cursor_skip(&content, "\n"))
            is_fine = read_setting(&content, &section, config);
    }
    text_free(&section);
    return is_fine;
}

const char *git_config_get(const struct git_config *config, const char *key)
{
    for (size_t i = config->count; i-- > 0;)
        if (strcmp(config->settings[i].key, key) == 0)
            return config->settings[i].value;
    return NULL;
}

void git_config_free(struct git_config *config)
{
    for (size_t i = 0; i < config->count; i++) {
        free(config->settings[i].key);
        free(config->settings[i].value);
    }
    free(config->settings);
    *config = (struct git_config){0};
}

struct cursor git_key_subsection(const char *key)
{
    const char *first = strchr(key, '.'), *last = strrchr(key, '.');

    return first == last ? (struct cursor){0} : (struct cursor){first + 1, last - first - 1};
}

bool git_key_is_include(const char *key)
{
    return strcmp(key, "include.path") == 0
        || (cursor_starts_with(cursor_of(key), "includeif.") && cursor_ends_with(cursor_of(key), ".path"));
}

void git_add_pattern(struct text *pattern, struct cursor path)
{
    for (uint8_t byte; cursor_take_u8(&path, &byte);)
        text_printf(pattern, "%s%c", strchr("*?[\\", byte) ? "\\" : "",
                    byte == '=' || byte == '\n' ? '?' : byte);
}

static void add_quoted(struct text *content, struct cursor bytes)
{
    add_byte(content, '"');
    for (uint8_t byte; cursor_take_u8(&bytes, &byte);) {
        if (byte == '"' || byte == '\\' || byte == '\n')
            add_byte(content, '\\');
        add_byte(content, byte == '\n' ? 'n' : (char)byte);
    }
    add_byte(content, '"');
}

void git_config_write(struct text *content, const char *key, const char *value)
{
    text_printf(content, "[%.*s", (int)strcspn(key, "."), key);
    if (strchr(key, '.') != strrchr(key, '.')) {
        add_byte(content, ' ');
        add_quoted(content, git_key_subsection(key));
    }
    text_printf(content, "]\n\t%s%s", strrchr(key, '.') + 1, value ? " = " : "");
    if (value)
        add_quoted(content, cursor_of(value));
    add_byte(content, '\n');
}
