#include "launcher/dsh/invocation.h"

#include <ctype.h>
#include <string.h>

#include "lib/base/cursor.h"

/* The value of --name VALUE or --name=VALUE at `*index`, which then moves to its last word; or NULL. */
static const char *take_option(const struct strings *words, size_t *index, const char *name)
{
    struct cursor word = cursor_of(words->items[*index]);

    if (!cursor_skip(&word, name))
        return NULL;
    if (cursor_skip(&word, "="))
        return word.data;
    return cursor_is_empty(&word) && *index + 1 < words->count ? words->items[++*index] : NULL;
}

static bool is_profile_byte(uint8_t byte)
{
    return isalnum(byte) || byte == '-' || byte == '_';
}

bool invocation_is_plugin_command(const struct strings *words)
{
    return words->count && strcmp(words->items[0], "plugin") == 0;
}

bool invocation_plugin_profile(const struct strings *words, const char **profile, struct error *error)
{
    *profile = NULL;
    for (size_t i = 1; i < words->count; i++) {
        const char *value = take_option(words, &i, "--profile");

        *profile = value ? value : *profile;
    }

    struct cursor name = cursor_of(*profile);
    return (name.size && cursor_is_all(name, is_profile_byte)
            && !cursor_equals_any_case(name, "node_modules"))
        || fail(error,
                "name the profile, in letters, digits, - and _: --run plugin --profile NAME add PACKAGE");
}

bool invocation_parse(struct invocation *invocation, const struct strings *words, struct error *error)
{
    size_t i = 0;

    *invocation = (struct invocation){0};
    if (words->count && words->items[0][0] != '-' && !invocation_is_plugin_command(words))
        invocation->profile = words->items[i++];
    for (const char *value; i < words->count; i++) {
        if ((value = take_option(words, &i, "--profile")))
            invocation->profile = value;
        else if ((value = take_option(words, &i, "--patch")))
            strings_add(&invocation->patches, value);
        else if (cursor_starts_with(cursor_of(words->items[i]), "--dump-"))
            strings_add(&invocation->rest, words->items[i]);
        else
            break;
    }
    while (i < words->count)
        strings_add(&invocation->rest, words->items[i++]);

    struct cursor profile = cursor_of(invocation->profile);
    return !invocation->profile || (profile.size && cursor_is_all(profile, is_profile_byte))
        || fail(error, "\"%s\" is not one of dsh's profiles; for one turn, type --run headless \"TASK\"",
                invocation->profile);
}

void invocation_free(struct invocation *invocation)
{
    strings_free(&invocation->patches);
    strings_free(&invocation->rest);
}
