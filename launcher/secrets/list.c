#include "launcher/secrets/list.h"

#include <ctype.h>

#include "certs/digest.h"
#include "launcher/os/path.h"
#include "launcher/secrets/shapes.h"
#include "lib/base/memory.h"
#include "lib/base/table.h"
#include "lib/keys/placeholders.h"

enum { NAME_LIMIT = 48 };

struct listing {
    const char *salt;
    cJSON *secrets;
    struct table seen;
    size_t size;
};

static bool is_full(const struct listing *listing)
{
    return listing->seen.count > SECRET_COUNT_LIMIT || listing->size > SECRETS_SIZE_LIMIT;
}

static void add_member(cJSON *secret, const char *name, struct cursor bytes)
{
    char *string = cursor_copy(bytes);

    cJSON_AddStringToObject(secret, name, string);
    free(string);
}

static void add_name_and_stand_in(cJSON *secret, const struct found_secret *found, const char *salt)
{
    struct cursor written = found->name;
    char *name = cursor_copy(cursor_take_at_most(&written, NAME_LIMIT)), hex[DIGEST_HEX_SIZE];
    struct digest *digest = digest_start();

    for (char *byte = name; *byte; byte++)
        *byte = isascii(*byte) && isalnum(*byte) ? *byte : '_';
    digest_add(digest, cursor_of(salt));
    digest_add(digest, found->value);
    digest_finish(digest, hex);

    char *stand_in = format_string(STAND_IN_PREFIX "%s-%.*s", name, STAND_IN_DIGITS, hex);
    cJSON_AddStringToObject(secret, "name", name);
    cJSON_AddStringToObject(secret, "stand_in", stand_in);
    free(stand_in);
    free(name);
}

static void on_secret(void *owner, const struct found_secret *found)
{
    struct listing *listing = owner;
    char *text = format_string("%.*s%.*s%.*s", CURSOR_FORMAT(found->before), CURSOR_FORMAT(found->value),
                               CURSOR_FORMAT(found->after));

    if (!is_full(listing) && !cursor_contains(found->value, STAND_IN_PREFIX)
        && !table_put(&listing->seen, cursor_of(text), listing)) {
        cJSON *secret = cJSON_CreateObject();

        add_name_and_stand_in(secret, found, listing->salt);
        add_member(secret, "value", found->value);
        add_member(secret, "before", found->before);
        add_member(secret, "after", found->after);
        cJSON_AddItemToArray(listing->secrets, secret);
        listing->size += cursor_of(text).size;
    }
    free(text);
}

cJSON *secrets_list(const struct strings *paths, const char *salt,
                    bool (*read)(const char *path, size_t limit, struct text *content), struct error *error)
{
    struct listing listing = {salt, cJSON_CreateArray()};
    struct shapes shapes = {.on_secret = on_secret, .owner = &listing};

    shapes_load(&shapes);
    for (size_t i = 0; listing.secrets && i < paths->count; i++) {
        struct text content = {0};

        if (read(paths->items[i], SECRET_FILE_LIMIT, &content))
            shapes_find(&shapes, cursor_of(path_name(paths->items[i])), text_cursor(&content));
        text_free(&content);
        if (is_full(&listing)) {
            fail(error,
                 "with %s, the workspace has too many secrets to mask; move such files out of it, or commit "
                 "those that are only for tests",
                 paths->items[i]);
            cJSON_Delete(listing.secrets);
            listing.secrets = NULL;
        }
    }
    table_free(&listing.seen, NULL);
    shapes_free(&shapes);
    return listing.secrets;
}
