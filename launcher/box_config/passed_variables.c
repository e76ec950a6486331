#include <ctype.h>
#include <string.h>

#include "launcher/box_config/environment.h"
#include "lib/base/embedded.h"
#include "lib/base/memory.h"
#include "lib/base/profile.h"
#include "lib/base/suggestion.h"
#include "lib/keys/keystore.h"

/* A shorter key would be found in ordinary values by chance. */
enum { SHORTEST_SOUGHT_KEY = 8 };

static bool is_name_byte(uint8_t byte)
{
    return isalnum(byte) || byte == '_';
}

static bool is_listed(const char *keyword, const char *name)
{
    struct strings names = {0};

    profile_words("environment.txt", keyword, &names);

    bool found = strings_contain(&names, name);
    strings_free(&names);
    return found;
}

static bool is_key_of_a_preset(const char *name)
{
    char *line = format_string(" key: %s\n", name);
    bool found = false;

    for (const struct embedded_file *file = embedded_files; file->path; file++)
        found |= cursor_starts_with(cursor_of(file->path), "allowlists/") && strstr(file->content, line);
    free(line);
    return found;
}

static bool holds_no_key(const struct places *places, const struct strings *stored, const char *name,
                         const char *value, struct error *error)
{
    bool is_clean = true;

    for (size_t i = 0; is_clean && i < stored->count; i++) {
        struct text key = {0};

        if (keystore_get(places, stored->items[i], &key) && key.size >= SHORTEST_SOUGHT_KEY
            && strstr(value, text_string(&key)))
            is_clean = fail(error,
                            "--env %s holds your key %s, and keys never enter the box; it has a "
                            "placeholder for it in $%s",
                            name, stored->items[i], stored->items[i]);
        text_wipe(&key);
    }
    return is_clean;
}

static bool check_name(const char *name, struct error *error)
{
    if (!*name || !cursor_is_all(cursor_of(name), is_name_byte))
        return fail(error, "--env takes the name of one variable, as in --env CI, and may be repeated");
    if (is_listed("fixed", name))
        return fail(error, "the box sets %s itself; leave out --env %s", name, name);
    if (is_listed("key", name) || is_key_of_a_preset(name))
        return fail(error, "%s is a key, and keys never enter the box; store it with: %s", name,
                    suggest("--set-key", name, NULL).text);
    return true;
}

bool environment_take_passed(const struct places *places, const struct strings *passed,
                             struct strings *assignments, struct error *error)
{
    struct strings stored = {0};
    bool is_fine = true;

    if (passed->count)
        keystore_list(places, &stored);
    for (size_t i = 0; is_fine && i < passed->count; i++) {
        const char *word = passed->items[i], *equals = strchr(word, '=');
        char *name = cursor_copy((struct cursor){word, strcspn(word, "=")});
        const char *value = equals ? equals + 1 : getenv(name);

        if (!strings_contain(&stored, name)) {
            is_fine =
                check_name(name, error) && (!value || holds_no_key(places, &stored, name, value, error));
            if (is_fine && value)
                strings_printf(assignments, "%s=%s", name, value);
        }
        free(name);
    }
    strings_free(&stored);
    return is_fine;
}
