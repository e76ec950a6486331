#include "proxy/inspect/credentials.h"

#include <ctype.h>
#include <string.h>

#include "lib/base/memory.h"
#include "lib/base/ordinary.h"
#include "lib/keys/keystore.h"

/* Long enough for any GitHub login, and too short for a token in a login's place. */
enum { USER_NAME_LIMIT = 39, UNDERSCORED_NAME_LIMIT = 24 };

static const char *const schemes[] = {"bearer", "token", "api-key", "key", NULL};
static const char *const filler_passwords[] = {"", "x", "x-oauth-basic", NULL};

/* Headers that hold a credential have one of these in their name. */
static const char *const header_marks[] = {"authorization", "cookie",       "api-key",       "apikey",
                                           "api_key",       "access-key",   "auth-token",    "subscription-",
                                           "secret",        "access-token", "private-token", "security-token",
                                           "session-token"};
static const char *const query_names[] = {"key",        "token",       "auth",         "access_token",
                                          "auth_token", "oauth_token", "bearer_token", "private_token",
                                          "password",   NULL};

static bool is_user_name_byte(uint8_t byte)
{
    return isalnum(byte) || byte == '-' || byte == '.' || byte == '@' || byte == '_' || byte == '+';
}

static bool is_not_capital(uint8_t byte)
{
    return !isupper(byte);
}

/* An underscore follows the prefix of many tokens, so a name such as __token__ must look less like one. */
static bool is_user_name(struct cursor name)
{
    return name.size <= USER_NAME_LIMIT && cursor_is_all(name, is_user_name_byte)
        && (!cursor_contains(name, "_")
            || (name.size <= UNDERSCORED_NAME_LIMIT && cursor_is_all(name, is_not_capital)));
}

static bool is_placeholder(const struct credentials *credentials, struct cursor value)
{
    return cursor_equals_secret(value, cursor_of(credentials->placeholder));
}

/* RFC 7617. The placeholder may stand as the password or, as some services want, as the user name. */
static bool swap_basic(struct credentials *credentials, struct cursor encoded, struct text *swapped)
{
    struct text given = {0}, real = {0};
    struct cursor user, key = text_cursor(&credentials->key);
    bool is_decoded = text_add_from_base64(&given, encoded);
    struct cursor password = text_cursor(&given);

    if (is_decoded && cursor_take_until(&password, ":", &user)) {
        if (is_placeholder(credentials, password) && is_user_name(user))
            text_printf(&real, "%.*s:%.*s", CURSOR_FORMAT(user), CURSOR_FORMAT(key));
        else if (is_placeholder(credentials, user) && cursor_is_among(password, filler_passwords))
            text_printf(&real, "%.*s:%.*s", CURSOR_FORMAT(key), CURSOR_FORMAT(password));
    }

    bool is_ours = real.size > 0;
    if (is_ours) {
        text_add(swapped, "Basic ");
        text_add_base64(swapped, text_cursor(&real));
    }
    text_free(&given);
    text_wipe(&real);
    return is_ours;
}

static bool swap_value(struct credentials *credentials, struct cursor value, bool may_be_basic,
                       struct text *swapped)
{
    struct cursor scheme = {0};
    bool has_scheme = cursor_take_until(&value, " ", &scheme);

    value = cursor_trim(value);
    if (may_be_basic && cursor_equals_any_case(scheme, "basic"))
        return swap_basic(credentials, value, swapped);
    if (!is_placeholder(credentials, value) || (has_scheme && !cursor_is_among(scheme, schemes)))
        return false;
    text_printf(swapped, "%.*s%s%s", CURSOR_FORMAT(scheme), has_scheme ? " " : "",
                text_string(&credentials->key));
    return true;
}

static bool swap_header(struct credentials *credentials, const struct http_head *request, const char *name)
{
    const struct cursor *value = http_head_find(request, name);
    struct text *swapped = &credentials->values[credentials->header_count];

    if (http_head_count(request, name) > 1)
        return false;
    if (!value || cursor_is_empty(value))
        return true;
    if (!swap_value(credentials, *value, strcmp(name, "Authorization") == 0, swapped))
        return false;
    credentials->headers[credentials->header_count++] = (struct added_header){name, text_cursor(swapped)};

    struct cursor encoded = text_cursor(swapped);
    if (credentials->key.size && credentials->header_count == 1 && cursor_skip(&encoded, "Basic "))
        credentials->secrets[credentials->secret_count++] = encoded;
    return true;
}

bool credentials_are_named_by(struct cursor name)
{
    for (size_t i = 0; i < COUNT_OF(header_marks); i++)
        if (cursor_contains_any_case(name, header_marks[i]))
            return true;
    return false;
}

static bool is_foreign(const struct credentials *credentials, struct cursor value)
{
    return value.size && !is_placeholder(credentials, value);
}

/* OpenAI's WebSockets take a key as a subprotocol. */
static bool is_foreign_header(const struct credentials *credentials, const struct http_header *header)
{
    if (cursor_equals_any_case(header->name, "sec-websocket-protocol"))
        return credentials_are_named_by(header->value);
    return credentials_are_named_by(header->name)
        && !cursor_equals_any_case(header->name, "proxy-authorization")
        && is_foreign(credentials, header->value);
}

static bool is_parameter_byte(uint8_t byte)
{
    return byte != '&' && byte != ';' && byte != '?';
}

static bool query_is_foreign(const struct credentials *credentials, struct cursor resource,
                             const char *const *swapped_names)
{
    struct cursor path, written_name;
    bool is_found = false;

    for (bool has_more = cursor_take_until(&resource, "?", &path); has_more && !is_found;
         has_more = cursor_take_at_most(&resource, 1).size) {
        struct cursor value = cursor_take_while(&resource, is_parameter_byte);
        struct text decoded = {0};

        if (cursor_take_until(&value, "=", &written_name) && text_add_from_percent(&decoded, written_name)) {
            struct cursor name = cursor_trim(text_cursor(&decoded));

            cursor_skip(&name, "$"); /* Google reads $key as key. */
            is_found = (credentials_are_named_by(name) || cursor_is_among(name, query_names)
                        || cursor_is_among(name, swapped_names))
                && is_foreign(credentials, value);
        }
        text_free(&decoded);
    }
    return is_found;
}

struct objection credentials_swap(struct credentials *credentials, const struct session *session,
                                  const struct binding *binding, struct http_head *request,
                                  struct cursor resource)
{
    const char *names[CREDENTIAL_HEADER_LIMIT + 1] = {"Authorization", "x-api-key"};

    if (binding->header && !cursor_is_among(cursor_of(binding->header), names))
        names[2] = binding->header;
    credentials->name = binding->key;
    credentials->placeholder = session_placeholder(session, binding->key);
    if (!keystore_get(session->server->settings.places, binding->key, &credentials->key)
        && !binding->key_is_optional)
        return (struct objection){REASON_MISSING_KEY, cursor_of(binding->key)};
    /* Servers that need no key are given one such as EMPTY, and the model's code has that word too. */
    if (!is_ordinary_text(text_cursor(&credentials->key)))
        credentials->secrets[credentials->secret_count++] = text_cursor(&credentials->key);

    for (const char **name = names; *name; name++)
        if (!swap_header(credentials, request, *name))
            return (struct objection){REASON_CREDENTIAL, cursor_of(*name)};
    for (const struct http_header *header = request->headers; header < request->headers + request->count;
         header++)
        if (!cursor_is_among(header->name, names) && is_foreign_header(credentials, header))
            return (struct objection){REASON_CREDENTIAL, header->name};
    if (query_is_foreign(credentials, resource, names))
        return (struct objection){REASON_CREDENTIAL, cursor_of("the query")};
    /* An optional key that is not stored: the request goes without. */
    while (credentials->header_count && !credentials->key.size)
        http_head_remove(request, credentials->headers[--credentials->header_count].name);
    return (struct objection){0};
}

void credentials_add_for_proxy(struct credentials *credentials, struct cursor value)
{
    credentials->headers[credentials->header_count++] = (struct added_header){"Proxy-Authorization", value};
    cursor_skip(&value, "Basic ");
    cursor_take_item(&value, '=', &credentials->secrets[credentials->secret_count++]);
}

void credentials_wipe(struct credentials *credentials)
{
    for (size_t i = 0; i < COUNT_OF(credentials->values); i++)
        text_wipe(&credentials->values[i]);
    text_wipe(&credentials->key);
    free(credentials->placeholder);
}
