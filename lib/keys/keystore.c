#include "lib/keys/keystore.h"

#include <errno.h>
#include <unistd.h>

#include "lib/base/file.h"
#include "lib/base/memory.h"
#include "lib/base/suggestion.h"

static bool is_value_byte(uint8_t byte)
{
    return byte > ' ' && byte < 0x7f;
}

static char *key_path(const char *config, const char *name)
{
    return format_string("%s/keys/%s", config, name);
}

static struct cursor bare_value(const char *name, struct cursor pasted)
{
    cursor_skip(&pasted, "\xef\xbb\xbf");
    pasted = cursor_trim(pasted);

    struct cursor line = pasted;
    cursor_skip(&line, "export ");
    if (cursor_skip(&line, name) && cursor_skip(&line, "="))
        pasted = line;

    const char *quote = cursor_starts_with(pasted, "'") ? "'" : "\"";
    if (pasted.size >= 2 && cursor_ends_with(pasted, quote) && cursor_skip(&pasted, quote))
        pasted.size--;
    return pasted;
}

static bool check_value(struct cursor value, struct error *error)
{
    if (cursor_is_empty(&value))
        return fail(error, "the key is empty; nothing was stored");
    if (value.size > KEY_SIZE_LIMIT)
        return fail(error, "the key is longer than %d bytes; nothing was stored", KEY_SIZE_LIMIT);
    return cursor_is_all(value, is_value_byte)
        || fail(error,
                "the key holds a space, a second line or a character outside ASCII; give the key alone");
}

static bool is_name_byte(uint8_t byte)
{
    return (byte >= 'A' && byte <= 'Z') || (byte >= '0' && byte <= '9') || byte == '_';
}

/* The wrong line of a .env file would send one service's key to another. Base64 has = only at its end. */
static bool check_owner(const char *name, struct cursor value, struct error *error)
{
    struct cursor other = cursor_take_while(&value, is_name_byte);

    return !(cursor_contains(other, "_") && cursor_skip(&value, "=") && value.size
             && !cursor_starts_with(value, "="))
        || fail(error, "this line sets a variable other than %s, so nothing was stored; give the key alone",
                name);
}

static bool remove_key(const struct places *places, const char *name, const char *path, struct error *error)
{
    if (unlink(path) == 0)
        return true;
    return errno == ENOENT
        ? fail(error, "no key %s is stored%s; %s shows them", name,
               places->project ? " for this project" : "", suggest("key list", NULL, NULL).text)
        : fail_errno(error, "cannot remove %s", path);
}

/* Without a value the key is removed. So is any copy of a key that a killed change left behind. */
static bool change(const struct places *places, const char *name, const struct cursor *value,
                   struct error *error)
{
    char *folder = key_path(places->config, ""), *path = key_path(places->config, name);
    int lock = folder_lock(folder, error);
    bool changed = lock >= 0
        && (value ? file_replace(path, *value, 0600, error) : remove_key(places, name, path, error));

    if (lock >= 0) {
        folder_remove_drafts(folder);
        close(lock);
    }
    free(path);
    free(folder);
    return changed;
}

bool keystore_set(const struct places *places, const char *name, struct cursor value, struct error *error)
{
    value = bare_value(name, value);
    return rule_check_key_name(name, error) && check_value(value, error) && check_owner(name, value, error)
        && change(places, name, &value, error);
}

bool keystore_remove(const struct places *places, const char *name, struct error *error)
{
    return rule_check_key_name(name, error) && change(places, name, NULL, error);
}

bool keystore_owns(const struct places *places, const char *name)
{
    char *path = key_path(places->config, name);
    bool owned = access(path, F_OK) == 0;

    free(path);
    return owned;
}

bool keystore_get(const struct places *places, const char *name, struct text *value)
{
    char *path = key_path(keystore_owns(places, name) ? places->config : places->shared_config, name);
    struct text stored = {0};
    bool found =
        rule_check_key_name(name, NULL) && file_read(path, (size_t)2 * KEY_SIZE_LIMIT, &stored, NULL);
    struct cursor bare = bare_value(name, text_cursor(&stored));

    found = found && check_value(bare, NULL);
    if (found)
        text_add_bytes(value, bare);
    text_wipe(&stored);
    free(path);
    return found;
}

void keystore_list(const struct places *places, struct strings *names)
{
    const char *configs[] = {places->config, places->shared_config};
    struct strings files = {0};

    for (size_t i = 0; i < COUNT_OF(configs); i++) {
        char *folder = key_path(configs[i], "");

        folder_list(folder, &files);
        free(folder);
    }
    for (size_t i = 0; i < files.count; i++)
        if (rule_check_key_name(files.items[i], NULL) && !strings_contain(names, files.items[i]))
            strings_add(names, files.items[i]);
    strings_free(&files);
}
