#include "lib/keys/placeholders.h"

#include "certs/digest.h"
#include "lib/base/file.h"
#include "lib/base/memory.h"
#include "lib/base/random.h"

/* Half of the digest, so that it cannot be extended into another. */
static char *derive(const char *prefix, const char *secret, const char *purpose)
{
    struct digest *digest = digest_start();
    char hex[DIGEST_HEX_SIZE];

    digest_add(digest, cursor_of(secret));
    digest_add(digest, cursor_of(purpose));
    digest_finish(digest, hex);
    return format_string("%s%.32s", prefix, hex);
}

char *secret_placeholder(const char *secret, const char *key_name)
{
    return derive("airlock-placeholder-", secret, key_name);
}

char *secret_command_placeholder(const char *secret, const char *key_name)
{
    char *purpose = format_string("%s for commands", key_name),
         *placeholder = secret_placeholder(secret, purpose);

    free(purpose);
    return placeholder;
}

char *secret_proxy_credential(const char *secret)
{
    return derive("airlock:", secret, "proxy credential");
}

bool secret_read_credential(const struct cursor *header, struct text *credential)
{
    struct cursor value = header ? *header : cursor_of("");

    return cursor_skip_any_case(&value, "Basic ") && text_add_from_base64(credential, cursor_trim(value));
}

bool secret_admits(const char *secret, const struct cursor *header)
{
    char *expected = secret_proxy_credential(secret);
    struct text given = {0};
    bool admits = secret_read_credential(header, &given)
        && cursor_equals_secret(text_cursor(&given), cursor_of(expected));

    text_free(&given);
    free(expected);
    return admits;
}

static bool make_secret(struct text *secret, struct error *error)
{
    char *token = random_token();

    text_add(secret, token);
    free(token);
    return true;
}

char *stored_secret(const char *folder, const char *name, struct error *error)
{
    enum { TOKEN_SIZE = 32 };
    char *path = format_string("%s/%s", folder, name);
    struct text secret = {0};
    bool is_read = file_read_or_create(path, make_secret, &secret, error)
        && (secret.size >= TOKEN_SIZE || fail(error, "%s is damaged; delete it, and try again", path));

    free(path);
    if (is_read)
        return text_release(&secret);
    text_free(&secret);
    return NULL;
}

char *standalone_secret(const struct places *places, struct error *error)
{
    return stored_secret(places->state, "client-secret", error);
}

struct authority *standalone_authority(const struct places *places, struct error *error)
{
    char *path = format_string("%s/authority.pem", places->shared_state);
    struct authority *authority = authority_open(path, error);

    free(path);
    return authority;
}
