#include "lib/policy/query_echo.h"

#include <ctype.h>
#include <string.h>

#include "lib/base/memory.h"
#include "lib/policy/page_url.h"

/* In letters and digits. A good result often has a few of the query's words in its path. */
enum { WHOLE_QUERY_SIZE = 12, LONG_WORD_SIZE = 16, CODE_SIZE = 8, PARAMETER_SIZE = 3 };

static bool is_in_word(uint8_t byte)
{
    return byte >= 0x80 || isalnum(byte);
}

static bool is_ascii(uint8_t byte)
{
    return byte < 0x80;
}

/* Its letters and digits, in lower case. Allocated. */
static char *letters_of(struct cursor bytes)
{
    struct text letters = {0};

    for (uint8_t byte; cursor_take_u8(&bytes, &byte);)
        if (is_in_word(byte))
            text_add_bytes(&letters,
                           (struct cursor){&(char){(char)(is_ascii(byte) ? tolower(byte) : byte)}, 1});
    return text_release(&letters);
}

static char *unescaped_letters_of(struct cursor before, struct cursor escaped)
{
    struct text plain = {0};

    text_add_bytes(&plain, before);
    page_url_add_unescaped(&plain, escaped);

    char *letters = letters_of(text_cursor(&plain));
    text_free(&plain);
    return letters;
}

/* By its last two labels. A name that is not ASCII is spelled another way in a URL. */
static bool names_host(struct cursor query, const struct host *host)
{
    struct cursor domain = cursor_of(host->name), label;

    for (struct cursor rest = domain; cursor_take_until(&rest, ".", &label) && cursor_contains(rest, ".");)
        domain = rest;

    char *name = cursor_copy(domain);
    bool is_named = cursor_contains_any_case(query, name)
        || (strstr(host->name, "xn--") && !cursor_is_all(query, is_ascii));
    free(name);
    return is_named;
}

static bool looks_like_data(struct cursor word)
{
    return word.size >= LONG_WORD_SIZE || (word.size >= CODE_SIZE && !cursor_is_all(word, byte_is_not_digit));
}

static bool holds_word(const char *whole, const char *parameters, struct cursor query)
{
    bool holds = false;

    for (uint8_t between; !holds && query.size; cursor_take_u8(&query, &between)) {
        struct cursor word = cursor_take_while(&query, is_in_word);
        char *letters = letters_of(word);

        holds = (looks_like_data(word) && strstr(whole, letters))
            || (word.size >= PARAMETER_SIZE && strstr(parameters, letters));
        free(letters);
    }
    return holds;
}

bool url_echoes_query(const struct url *url, struct cursor query)
{
    struct cursor after_path = url->rest, path;
    bool has_parameters = cursor_take_until(&after_path, "?", &path);
    char *whole = unescaped_letters_of(url->authority, url->rest), *asked = letters_of(query);
    char *parameters = unescaped_letters_of(cursor_of(""), has_parameters ? after_path : cursor_of(""));
    bool echoes = names_host(query, &url->endpoint.host)
        || (strlen(asked) >= WHOLE_QUERY_SIZE && strstr(whole, asked))
        || holds_word(whole, parameters, query);

    free(parameters);
    free(asked);
    free(whole);
    return echoes;
}
