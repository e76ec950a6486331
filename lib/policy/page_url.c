#include "lib/policy/page_url.h"

#include <ctype.h>
#include <string.h>

static bool is_before_fragment(uint8_t byte)
{
    return byte != '#';
}

static bool is_before_query(uint8_t byte)
{
    return byte != '?';
}

static bool is_in_scheme(uint8_t byte)
{
    return isalnum(byte) || byte == '+' || byte == '-' || byte == '.';
}

static bool has_scheme(struct cursor reference)
{
    return cursor_take_while(&reference, is_in_scheme).size && cursor_starts_with(reference, ":");
}

static void add_origin(struct text *text, const struct url *url)
{
    char endpoint[ENDPOINT_TEXT_SIZE];

    text_printf(text, "%s://%s", url->is_https ? "https" : "http", endpoint_format(&url->endpoint, endpoint));
    if (url->endpoint.port == (url->is_https ? 443 : 80))
        text_resize(text, text->size - strlen(url->is_https ? ":443" : ":80"));
}

static void add_escaped(struct text *text, struct cursor bytes)
{
    for (uint8_t byte; cursor_take_u8(&bytes, &byte);)
        text_printf(text, isgraph(byte) && byte < 0x80 && !strchr("\"<>\\", byte) ? "%c" : "%%%02X", byte);
}

/* With its slash. */
static void drop_last_segment(struct text *text, size_t path_start)
{
    const char *slash = strrchr(text_string(text) + path_start, '/');

    if (slash)
        text_resize(text, (size_t)(slash - text->data));
}

/* RFC 3986 section 5.2.4. */
static void add_path(struct text *text, struct cursor path)
{
    size_t start = text->size;
    struct cursor segment;

    cursor_skip(&path, "/");
    for (bool has_more = true; has_more;) {
        has_more = cursor_take_until(&path, "/", &segment);
        if (!has_more)
            segment = path;

        bool is_dots = cursor_equals(segment, ".") || cursor_equals(segment, "..");
        if (cursor_equals(segment, ".."))
            drop_last_segment(text, start);
        if (!is_dots || !has_more)
            text_add(text, "/");
        if (!is_dots)
            add_escaped(text, segment);
    }
}

/* Adds what the reference leaves out. */
static void add_inherited(struct text *whole, const struct url *base, struct cursor reference)
{
    struct cursor rest = base->rest;

    if (cursor_starts_with(reference, "//")) {
        text_add(whole, base->is_https ? "https:" : "http:");
        return;
    }
    add_origin(whole, base);
    if (cursor_starts_with(reference, "/"))
        return;

    size_t path_start = whole->size;
    text_add_bytes(whole, reference.size ? cursor_take_while(&rest, is_before_query) : rest);
    if (reference.size && !cursor_starts_with(reference, "?")) {
        drop_last_segment(whole, path_start);
        text_add(whole, "/");
    }
}

char *page_url_resolve(const char *base, struct cursor reference)
{
    struct text whole = {0}, resolved = {0};
    struct url url;

    reference = cursor_trim(cursor_take_while(&reference, is_before_fragment));
    if (base && !has_scheme(reference) && url_parse(cursor_of(base), &url, NULL))
        add_inherited(&whole, &url, reference);
    text_add_bytes(&whole, reference);
    if (whole.size <= PAGE_URL_LIMIT && url_parse(text_cursor(&whole), &url, NULL) && !url.user_info.size) {
        add_origin(&resolved, &url);
        add_path(&resolved, cursor_take_while(&url.rest, is_before_query));
        add_escaped(&resolved, url.rest);
    }
    text_free(&whole);
    if (resolved.size && resolved.size <= PAGE_URL_LIMIT)
        return text_release(&resolved);
    text_free(&resolved);
    return NULL;
}

void page_url_add_unescaped(struct text *text, struct cursor escaped)
{
    for (struct cursor plain; cursor_take_until(&escaped, "%", &plain);) {
        struct cursor rest = escaped, digits;
        uint64_t value;

        text_add_bytes(text, plain);
        if (cursor_take(&rest, 2, &digits) && cursor_to_number(digits, 16, UINT8_MAX, &value))
            escaped = rest;
        else
            value = '%';
        text_add_bytes(text, (struct cursor){&(char){(char)value}, 1});
    }
    text_add_bytes(text, escaped);
}

void page_url_add_key(struct text *key, bool is_https, const struct endpoint *endpoint,
                      struct cursor resource)
{
    add_origin(key, &(struct url){.is_https = is_https, .endpoint = *endpoint});
    page_url_add_unescaped(key, resource);
}
