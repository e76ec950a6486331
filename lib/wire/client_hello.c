#include "lib/wire/client_hello.h"

#include "lib/base/text.h"

enum {
    RECORD_HANDSHAKE = 22,
    RECORD_MAJOR_VERSION = 3,
    RECORD_SIZE_LIMIT = 1 << 14,
    HANDSHAKE_CLIENT_HELLO = 1,
    VERSION_AND_RANDOM_SIZE = 2 + 32,
    EXTENSION_SERVER_NAME = 0,
    EXTENSION_PROTOCOLS = 16,
    EXTENSION_VERSIONS = 43,
    NAME_TYPE_HOST = 0,
    VERSION_1_2 = 0x0303,
    ECDHE_ECDSA_WITH_AES_128_GCM = 0xc02b,
};

/* RFC 6066 section 3. Fails unless the list holds exactly one host name. */
static bool read_server_name(struct cursor extension, struct host *host)
{
    struct cursor list, name;
    uint8_t type;

    return cursor_take_vector(&extension, 2, &list) && cursor_is_empty(&extension)
        && cursor_take_u8(&list, &type) && type == NAME_TYPE_HOST && cursor_take_vector(&list, 2, &name)
        && cursor_is_empty(&list) && host_parse(name, host, NULL);
}

/* RFC 7301 section 3.1. */
static bool offers_only_http2(struct cursor extension)
{
    struct cursor list, protocol;
    bool offers_http2 = false;

    if (!cursor_take_vector(&extension, 2, &list))
        return false;
    while (cursor_take_vector(&list, 1, &protocol)) {
        if (cursor_starts_with(protocol, "http/1."))
            return false;
        offers_http2 |= cursor_equals(protocol, "h2");
    }
    return offers_http2;
}

static bool lists(struct cursor list, uint16_t wanted)
{
    for (uint16_t item; cursor_take_u16(&list, &item);)
        if (item == wanted)
            return true;
    return false;
}

/* RFC 8446 section 4.2.1. */
static bool offers_tls12(struct cursor extension)
{
    struct cursor list;

    return cursor_take_vector(&extension, 1, &list) && lists(list, VERSION_1_2);
}

static bool read_extensions(struct cursor extensions, struct client_hello *hello)
{
    while (!cursor_is_empty(&extensions)) {
        struct cursor extension;
        uint16_t type;

        if (!cursor_take_u16(&extensions, &type) || !cursor_take_vector(&extensions, 2, &extension))
            return false;
        if (type == EXTENSION_PROTOCOLS)
            hello->needs_http2 = offers_only_http2(extension);
        if (type == EXTENSION_VERSIONS)
            hello->takes_tls12 &= offers_tls12(extension);
        if (type != EXTENSION_SERVER_NAME)
            continue;
        if (hello->has_name || !read_server_name(extension, &hello->name))
            return false;
        hello->has_name = true;
    }
    return true;
}

static bool read_hello(struct cursor body, struct client_hello *hello)
{
    struct cursor random, session, ciphers, compression, extensions = {0};

    bool is_whole = cursor_take(&body, VERSION_AND_RANDOM_SIZE, &random)
        && cursor_take_vector(&body, 1, &session) && cursor_take_vector(&body, 2, &ciphers)
        && cursor_take_vector(&body, 1, &compression)
        && (cursor_is_empty(&body) || cursor_take_vector(&body, 2, &extensions)) && cursor_is_empty(&body);

    hello->takes_tls12 = is_whole && lists(ciphers, ECDHE_ECDSA_WITH_AES_128_GCM);
    return is_whole && read_extensions(extensions, hello);
}

/* RFC 8446 section 4. Nothing may share a record with the hello. */
static enum parse_result read_handshake(struct cursor handshake, struct client_hello *hello)
{
    uint64_t size;
    uint8_t type;

    if (!cursor_take_u8(&handshake, &type) || type != HANDSHAKE_CLIENT_HELLO)
        return PARSE_MALFORMED;
    if (!cursor_take_number(&handshake, 3, &size))
        return PARSE_INCOMPLETE;
    if (size > CLIENT_HELLO_LIMIT)
        return PARSE_TOO_LARGE;
    if (handshake.size < size)
        return PARSE_INCOMPLETE;
    return handshake.size == size && read_hello(handshake, hello) ? PARSE_DONE : PARSE_MALFORMED;
}

/* RFC 8446 section 5.1. */
static enum parse_result take_record(struct cursor *input, struct cursor *fragment)
{
    uint16_t version, size;
    uint8_t type;

    if (cursor_take_u8(input, &type) && type != RECORD_HANDSHAKE)
        return PARSE_MALFORMED;
    if (!cursor_take_u16(input, &version) || !cursor_take_u16(input, &size))
        return PARSE_INCOMPLETE;
    if (version >> 8 != RECORD_MAJOR_VERSION || size == 0 || size > RECORD_SIZE_LIMIT)
        return PARSE_MALFORMED;
    return cursor_take(input, size, fragment) ? PARSE_DONE : PARSE_INCOMPLETE;
}

enum parse_result client_hello_parse(struct cursor input, struct client_hello *hello)
{
    struct cursor rest = cursor_take_at_most(&input, CLIENT_HELLO_LIMIT), fragment;
    bool is_full = rest.size == CLIENT_HELLO_LIMIT;
    struct text handshake = {0};
    enum parse_result result;

    hello->has_name = hello->needs_http2 = false;
    while ((result = take_record(&rest, &fragment)) == PARSE_DONE) {
        text_add_bytes(&handshake, fragment);
        result = read_handshake(text_cursor(&handshake), hello);
        if (result != PARSE_INCOMPLETE)
            break;
    }
    text_free(&handshake);
    return result == PARSE_INCOMPLETE && is_full ? PARSE_TOO_LARGE : result;
}
