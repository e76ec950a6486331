#include "launcher/secrets/shapes.h"

#include <ctype.h>
#include <string.h>

#include "lib/base/ordinary.h"
#include "lib/base/profile.h"
#include "lib/base/text.h"

#define TABLE "secrets.txt"

enum {
    PASSWORD_MINIMUM = 4,
    CREDENTIAL_MINIMUM = 8,
    PREFIXED_MINIMUM = 16,
    RANDOM_MINIMUM = 20,
    PHRASE_MINIMUM = 13
};

void shapes_load(struct shapes *shapes)
{
    profile_words(TABLE, "prefix", &shapes->prefixes);
    profile_words(TABLE, "secret", &shapes->secret_names);
    profile_words(TABLE, "setting", &shapes->setting_names);
    profile_words(TABLE, "password", &shapes->password_names);
    profile_words(TABLE, "default", &shapes->defaults);
}

void shapes_free(struct shapes *shapes)
{
    strings_free(&shapes->prefixes);
    strings_free(&shapes->secret_names);
    strings_free(&shapes->setting_names);
    strings_free(&shapes->password_names);
    strings_free(&shapes->defaults);
}

static bool is_listed(struct cursor text, bool (*matches)(struct cursor, const char *),
                      const struct strings *list)
{
    return cursor_matches_any(text, matches, (const char *const *)list->items);
}

static bool ends_with_any_case(struct cursor text, const char *ending)
{
    return text.size >= strlen(ending)
        && cursor_equals_any_case((struct cursor){text.data + text.size - strlen(ending), strlen(ending)},
                                  ending);
}

static bool is_token_byte(uint8_t byte)
{
    return isalnum(byte) || byte == '_' || byte == '-';
}

static bool is_variable_byte(uint8_t byte)
{
    return isupper(byte) || isdigit(byte) || byte == '_';
}

static bool is_visible(uint8_t byte)
{
    return byte > ' ';
}

static bool is_in_line(uint8_t byte)
{
    return byte >= ' ';
}

static bool is_in_parameter(uint8_t byte)
{
    return is_visible(byte) && byte != '&' && byte != ';';
}

/* The next run of accepted bytes. */
static bool take_run(struct cursor *rest, bool (*accepts)(uint8_t), struct cursor *run)
{
    while (!(*run = cursor_take_while(rest, accepts)).size)
        if (!cursor_take_at_most(rest, 1).size)
            return false;
    return true;
}

/* Words seldom go from letters to digits and back, or from small letters to capitals. Random text often does.
 */
static bool looks_random(struct cursor token)
{
    size_t changes = 0;

    for (size_t i = 1; i < token.size; i++) {
        uint8_t a = token.data[i - 1], b = token.data[i];

        changes += isalnum(a) && isalnum(b) && (!isdigit(a) != !isdigit(b) || (islower(a) && isupper(b)));
    }
    return token.size >= RANDOM_MINIMUM && changes >= token.size / 5;
}

/* Such as ${NAME}, $(command), $NAME or <your key>. */
static bool is_reference(struct cursor value)
{
    return (cursor_contains(value, "${") && cursor_contains(value, "}")) || cursor_starts_with(value, "$(")
        || (cursor_starts_with(value, "<") && cursor_ends_with(value, ">"))
        || (cursor_skip(&value, "$") && cursor_is_all(value, is_variable_byte));
}

static bool is_path(struct cursor value)
{
    return cursor_starts_with(value, "./") || cursor_starts_with(value, "../")
        || cursor_starts_with(value, "~/") || (cursor_starts_with(value, "/") && !looks_random(value));
}

static bool is_in_part(uint8_t byte)
{
    return !byte || !strchr("-_.:@", byte);
}

/* Such as client_credentials or localhost:8080, which stand in code and paths too. */
static bool is_made_of_words(struct cursor value)
{
    for (struct cursor part; take_run(&value, is_in_part, &part);)
        if (!is_ordinary_word(part))
            return false;
    return true;
}

/* Whether it stands nowhere by chance. One word with a number, such as Summer2024, is a poor password and yet
 * a real one. */
static bool is_distinctive(struct cursor value)
{
    if (cursor_is_all(value, byte_is_digit))
        return value.size >= PHRASE_MINIMUM;
    if (value.size >= CREDENTIAL_MINIMUM && cursor_is_all(value, is_in_part)
        && !cursor_is_all(value, byte_is_not_digit))
        return true;
    return !is_ordinary_text(value) && !is_made_of_words(value);
}

static bool is_letter(uint8_t byte)
{
    return isalpha(byte);
}

/* The next word of a name such as DB_PASSWORD2 or apiKey. */
static bool take_word(struct cursor *name, struct cursor *word)
{
    struct cursor rest = *name, letters;
    size_t size = 1;

    if (!take_run(&rest, is_letter, &letters))
        return false;
    while (size < letters.size
           && !(islower((uint8_t)letters.data[size - 1]) && isupper((uint8_t)letters.data[size])))
        size++;
    cursor_take_at_most(name, letters.data - name->data);
    *word = cursor_take_at_most(name, size);
    return true;
}

static bool has_word_among(struct cursor name, const struct strings *endings, bool must_be_last)
{
    bool is_found = false;

    for (struct cursor word; take_word(&name, &word);)
        is_found = (is_found && !must_be_last) || is_listed(word, ends_with_any_case, endings);
    return is_found;
}

static void report(const struct shapes *shapes, struct found_secret secret)
{
    if (!cursor_is_utf8(secret.before)) /* no request holds it, so the value must do alone */
        secret.before = cursor_of("");
    if (secret.value.size + secret.before.size <= SECRET_SIZE_LIMIT && cursor_is_utf8(secret.value)
        && cursor_is_all(secret.value, is_in_line))
        shapes->on_secret(shapes->owner, &secret);
}

static void report_password(const struct shapes *shapes, struct found_secret secret)
{
    if (is_reference(secret.value) || secret.value.size < PASSWORD_MINIMUM
        || is_listed(secret.value, cursor_equals_any_case, &shapes->defaults))
        return;
    report(shapes, is_distinctive(secret.value) ? (struct found_secret){secret.name, secret.value} : secret);
}

static void find_random_tokens(const struct shapes *shapes, struct cursor name, struct cursor text)
{
    for (struct cursor token; take_run(&text, is_token_byte, &token);)
        if (looks_random(token))
            report(shapes, (struct found_secret){name, token});
}

/* As in a webhook. It is a secret only after its host, since requests to that host must hold it. */
static void find_in_path(const struct shapes *shapes, struct cursor name, struct cursor url)
{
    struct cursor path = {0}, host, token;
    const char *start = NULL, *end = NULL;

    cursor_skip(&url, "@");
    cursor_take_item(&(struct cursor){url.data, url.size}, '?', &path);

    struct cursor query = {url.data + path.size, url.size - path.size};
    for (bool has_path = cursor_take_until(&path, "/", &host);
         has_path && take_run(&path, is_token_byte, &token);) {
        if (looks_random(token)) {
            start = start ? start : token.data;
            end = token.data + token.size;
        }
    }
    if (start)
        report(shapes, (struct found_secret){name, {start, end - start}, {url.data, start - url.data}});
    find_random_tokens(shapes, name, query);
}

/* From after "://". A password may hold an @ or a slash, though it should not. Programs print it decoded too.
 */
static void find_in_url(const struct shapes *shapes, struct cursor name, struct cursor url)
{
    struct cursor rest = url, credentials = url, user = cursor_of(""), host;
    struct text decoded = {0};
    uint64_t port;

    if (cursor_take_until(&rest, "/", &host) && cursor_contains(host, "@"))
        credentials = host;
    while (credentials.size && credentials.data[--credentials.size] != '@')
        continue;
    cursor_take_at_most(&url, credentials.size);
    cursor_take_item(&credentials, ':', &user);
    find_random_tokens(shapes, name, user);
    rest = credentials;

    bool is_port = cursor_take_until(&rest, "/", &host) && cursor_to_number(host, 10, UINT16_MAX, &port);
    if (!is_port && !cursor_contains(user, "/") && !cursors_equal(user, credentials)) {
        report_password(shapes, (struct found_secret){name, credentials, cursor_of(":"), cursor_of("@")});
        if (cursor_contains(credentials, "%") && text_add_from_percent(&decoded, credentials)
            && is_distinctive(text_cursor(&decoded)))
            report(shapes, (struct found_secret){name, text_cursor(&decoded)});
    }
    find_in_path(shapes, name, url);
    text_free(&decoded);
}

static bool has_known_prefix(const struct shapes *shapes, struct cursor value)
{
    struct cursor rest = value, part, last = {0};

    while (take_run(&rest, is_in_part, &part))
        last = part;
    return value.size >= PREFIXED_MINIMUM && is_listed(value, cursor_starts_with, &shapes->prefixes)
        && (is_distinctive(value) || last.size >= CREDENTIAL_MINIMUM + 4);
}

static bool is_credential(const struct shapes *shapes, struct cursor name, struct cursor value)
{
    if (is_reference(value) || is_path(value))
        return false;
    if (has_known_prefix(shapes, value))
        return true;
    if (is_listed(name, ends_with_any_case, &shapes->setting_names))
        return false;
    return has_word_among(name, &shapes->secret_names, false)
        ? is_distinctive(value)
        : looks_random(value) && cursor_is_all(value, is_in_parameter);
}

static bool is_in_block_header(uint8_t byte)
{
    return byte && strchr("|>+-\r", byte);
}

/* Steps to the first line of a YAML block, which | or > announces, if it is one word. More may be an
 * assignment. */
static void skip_block_header(struct cursor *rest)
{
    struct cursor after = *rest;

    cursor_take_while(&after, is_in_block_header);
    if (!(cursor_starts_with(*rest, "|") || cursor_starts_with(*rest, ">")) || !cursor_skip(&after, "\n")
        || !cursor_take_while(&after, byte_is_blank).size)
        return;

    struct cursor line = cursor_take_while(&after, is_in_line);
    if (cursor_is_all(line, is_visible))
        cursor_take_at_most(rest, line.data - rest->data);
}

/* NAME=VALUE, NAME: VALUE or "NAME": "VALUE", from after the name. */
static bool take_value(struct cursor *rest, bool (*is_unquoted)(uint8_t), struct cursor *value)
{
    struct cursor after = *rest;

    if (!cursor_skip(&after, "\""))
        cursor_skip(&after, "'");
    cursor_take_while(&after, byte_is_blank);
    if (cursor_starts_with(after, "://") || !(cursor_skip(&after, "=") || cursor_skip(&after, ":")))
        return false;
    cursor_take_while(&after, byte_is_blank);
    skip_block_header(&after);
    if (after.size && *after.data && strchr("\"'`", *after.data)) {
        char quote = *cursor_take_at_most(&after, 1).data;
        size_t size = 0;

        while (size < after.size && after.data[size] != quote && is_in_line(after.data[size]))
            size += after.data[size] == '\\' && quote == '"' ? 2 : 1;
        *value = cursor_take_at_most(&after, size);
    } else if (cursor_starts_with(after, "{") || cursor_starts_with(after, "# ")) {
        return false;
    } else {
        struct cursor line = *value = cursor_take_while(&after, is_unquoted);

        cursor_take_until(&line, " #", value);
        *value = cursor_trim(*value);
    }
    *rest = after;
    return true;
}

/* Each line of a key is a secret of its own, so that it is known in part, and with any line ends, numbers or
 * escapes between its lines. */
static void find_keys(const struct shapes *shapes, struct cursor name, struct cursor text)
{
    struct cursor before, label, body, line;

    while (cursor_take_until(&text, "-----BEGIN ", &before) && cursor_take_until(&text, "-----", &label)
           && cursor_take_until(&text, "-----END ", &body)) {
        bool is_private = cursor_contains(label, "PRIVATE KEY");

        while (is_private && take_run(&body, byte_is_base64, &line)) {
            if (line.data[-1] == '\\') /* the n of \n */
                cursor_take_at_most(&line, 1);
            if (is_distinctive(line))
                report(shapes, (struct found_secret){name, line});
        }
    }
}

static void find_in_urls(const struct shapes *shapes, struct cursor name, struct cursor urls)
{
    for (struct cursor url; cursor_take_until(&urls, "://", &url);)
        find_in_url(shapes, name, url);
    find_in_url(shapes, name, urls);
}

static bool names_password(const struct shapes *shapes, struct cursor name)
{
    return has_word_among(name, &shapes->password_names, true);
}

/* Whether even words are a secret under this name, though only where they stand. */
static bool hides_words(const struct shapes *shapes, struct cursor name, struct cursor value)
{
    return names_password(shapes, name)
        || (has_word_among(name, &shapes->secret_names, true) && value.size >= CREDENTIAL_MINIMUM
            && !is_filler_text(value) && !cursor_is_all(value, byte_is_digit));
}

/* Oracle's: jdbc:oracle:thin:USER/PASSWORD@HOST. */
static void find_in_oracle(const struct shapes *shapes, struct cursor name, struct cursor value)
{
    struct cursor before, password;

    if (cursor_skip(&value, "jdbc:oracle:") && cursor_take_until(&value, "/", &before)
        && !cursor_contains(before, "@") && cursor_take_until(&value, "@", &password))
        report_password(shapes, (struct found_secret){name, password, cursor_of("/"), cursor_of("@")});
}

static void find_in_value(const struct shapes *shapes, struct cursor name, struct cursor value)
{
    struct cursor urls = value, scheme, before = {name.data, value.data - name.data};

    if (cursor_contains(value, "-----BEGIN"))
        return;
    find_in_oracle(shapes, name, value);
    if (cursor_take_until(&urls, "://", &scheme))
        find_in_urls(shapes, name, cursor_take_while(&urls, is_visible));
    else if (is_credential(shapes, name, value))
        report(shapes, (struct found_secret){name, value});
    else if (!is_path(value) && hides_words(shapes, name, value))
        report_password(shapes, (struct found_secret){name, value, before});
    /* Such as "Bearer TOKEN", or a list of keys. */
    if (!cursor_contains(value, "://") && (cursor_contains(value, " ") || cursor_contains(value, ",")))
        find_random_tokens(shapes, name, value);
}

/* A value may hold assignments of its own: a connection string, a query, or JSON. */
static void find_assignments(const struct shapes *shapes, struct cursor file_name, struct cursor text,
                             bool is_nested)
{
    for (struct cursor name, value; take_run(&text, is_token_byte, &name);) {
        if (cursor_starts_with(name, "-----BEGIN")) {
            cursor_take_until(&text, "-----END", &value);
        } else if (!is_nested && cursor_skip(&text, "://")) {
            find_in_urls(shapes, file_name, cursor_take_while(&text, is_visible));
        } else if (take_value(&text,
                              is_nested ? is_in_parameter
                                  : names_password(shapes, name) || ends_with_any_case(name, "secret")
                                  ? is_in_line
                                  : is_visible,
                              &value)) {
            find_in_value(shapes, name, value);
            if (cursor_contains(value, "-----BEGIN") && !cursor_contains(value, "-----END"))
                cursor_take_until(&text, "-----END", &value);
            else if (!is_nested)
                find_assignments(shapes, file_name, value, true);
        } else if (!is_nested && (has_known_prefix(shapes, name) || looks_random(name))) {
            report(shapes, (struct found_secret){file_name, name}); /* in a list, a block or a comment */
        }
    }
}

void shapes_find(const struct shapes *shapes, struct cursor file_name, struct cursor text)
{
    struct cursor whole = cursor_trim(text), padding = whole, before;

    /* A file that is nothing but a key, such as Rails's master.key. */
    if (cursor_is_all(whole, byte_is_base64) && looks_random(whole)
        && (!cursor_take_until(&padding, "=", &before) || padding.size <= 1))
        report(shapes, (struct found_secret){file_name, whole});
    find_keys(shapes, file_name, text);
    find_assignments(shapes, file_name, text, false);
}
