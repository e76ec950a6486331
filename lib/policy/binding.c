/* Judges a request's method and path. */
#include "lib/policy/policy.h"

#include <fnmatch.h>
#include <string.h>

#include "lib/base/text.h"

/* Servers differ on whether these end a segment or the path, and on decoding a second time. */
static bool is_unambiguous(uint8_t byte)
{
    return byte >= ' ' && byte != 0x7f && !strchr("\\%?#", byte);
}

static bool decode(struct cursor path, struct text *decoded)
{
    if (!cursor_starts_with(path, "/") || cursor_contains_any_case(path, "%2f")
        || !text_add_from_percent(decoded, path))
        return false;
    path = text_cursor(decoded);
    /* Some servers read "..;" as "..", and some merge "//" before they climb. */
    return cursor_is_all(path, is_unambiguous) && cursor_is_utf8(path) && !cursor_contains(path, ".;")
        && !(cursor_contains(path, "//") && cursor_contains(path, "/.."));
}

static void drop_last_segment(struct text *path)
{
    size_t size = path->size;

    while (size && path->data[--size] != '/')
        continue;
    text_resize(path, size);
}

/* RFC 3986 section 5.2.4; unless `climbs`, ".." is kept as a name. */
static void remove_dots(struct cursor path, bool climbs, struct text *result)
{
    bool is_folder = cursor_ends_with(path, "/"), is_dots = false;
    struct cursor segment;

    text_reserve(result, path.size);
    cursor_skip(&path, "/");
    while (cursor_take_item(&path, '/', &segment)) {
        bool is_climb = climbs && cursor_equals(segment, "..");

        is_dots = is_climb || cursor_equals(segment, ".");
        if (is_climb)
            drop_last_segment(result);
        if (!is_dots) {
            text_add(result, "/");
            text_add_bytes(result, segment);
        }
    }
    if (is_folder || is_dots)
        text_add(result, "/");
}

/* A * stays within its segment, but one at the very end takes all that follows. */
static bool is_listed(const struct strings *patterns, struct cursor decoded, bool climbs)
{
    struct text path = {0};
    bool found = false;

    remove_dots(decoded, climbs, &path);
    for (size_t i = 0; !found && i < patterns->count; i++) {
        int tail = cursor_ends_with(cursor_of(patterns->items[i]), "*") ? FNM_LEADING_DIR : 0;

        found = fnmatch(patterns->items[i], text_string(&path), FNM_PATHNAME | tail) == 0;
    }
    text_free(&path);
    return found;
}

/* The path is forwarded as it was sent, so it must be listed whether or not the server resolves "..". */
static bool allows_path(const struct strings *patterns, struct cursor path)
{
    struct text decoded = {0};
    bool allowed = decode(path, &decoded) && is_listed(patterns, text_cursor(&decoded), true)
        && is_listed(patterns, text_cursor(&decoded), false);

    text_free(&decoded);
    return allowed;
}

static bool allows_method(const struct strings *methods, struct cursor method)
{
    for (size_t i = 0; i < methods->count; i++)
        if (cursor_equals(method, methods->items[i]))
            return true;
    return false;
}

bool binding_allows(const struct binding *binding, struct cursor method, struct cursor path,
                    enum reason *reason)
{
    if (binding->methods.count && !allows_method(&binding->methods, method))
        *reason = REASON_METHOD;
    else if (binding->paths.count && !allows_path(&binding->paths, path))
        *reason = REASON_PATH;
    else
        return true;
    return false;
}
