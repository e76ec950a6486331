#include "lib/policy/address.h"

#include <arpa/inet.h>
#include <string.h>

#include "lib/base/memory.h"

enum { IPV4_AT = 12, IPV4_SIZE = 4, IPV4_PREFIX_BITS = 96 };

/* clang-format off */
#define IPV4(a, b, c, d, bits) {{{[10] = 0xff, 0xff, a, b, c, d}}, IPV4_PREFIX_BITS + (bits)}
#define IPV6(bits, ...) {{{__VA_ARGS__}}, bits}
/* clang-format on */

static const struct address_range all_ipv4 = IPV4(0, 0, 0, 0, 0);

/* The first that holds an address counts; the rest is public. That takes in 198.18/15, where VPNs put the
 * addresses that they invent. */
static const struct {
    struct address_range range;
    enum address_scope scope;
} scopes[] = {
    {IPV4(127, 0, 0, 0, 8), SCOPE_LOOPBACK},
    {IPV6(128, [15] = 1), SCOPE_LOOPBACK},
    {IPV4(169, 254, 0, 0, 16), SCOPE_LINK_LOCAL},
    {IPV6(10, 0xfe, 0x80), SCOPE_LINK_LOCAL},
    /* Clouds' metadata services outside those two ranges: Alibaba, Azure, AWS. */
    {IPV4(100, 100, 100, 200, 32), SCOPE_LINK_LOCAL},
    {IPV4(168, 63, 129, 16, 32), SCOPE_LINK_LOCAL},
    {IPV6(128, 0xfd, 0x00, 0x0e, 0xc2, [14] = 0x02, 0x54), SCOPE_LINK_LOCAL},
    {IPV6(48, 0xfd, 0xfe, 0xdc, 0xba, 0x98, 0x76), SCOPE_PUBLIC}, /* invented by VPNs too */
    {IPV4(0, 0, 0, 0, 8), SCOPE_PRIVATE},
    {IPV4(10, 0, 0, 0, 8), SCOPE_PRIVATE},
    {IPV4(100, 64, 0, 0, 10), SCOPE_PRIVATE},
    {IPV4(172, 16, 0, 0, 12), SCOPE_PRIVATE},
    {IPV4(192, 0, 0, 0, 24), SCOPE_PRIVATE},
    {IPV4(192, 168, 0, 0, 16), SCOPE_PRIVATE},
    {IPV4(224, 0, 0, 0, 3), SCOPE_PRIVATE}, /* multicast, reserved, broadcast */
    {IPV6(128, 0), SCOPE_PRIVATE},
    {IPV6(48, 0x00, 0x64, 0xff, 0x9b, 0x00, 0x01), SCOPE_PRIVATE}, /* a site's own NAT64 */
    {IPV6(32, 0x20, 0x01, 0x00, 0x00), SCOPE_PRIVATE},             /* Teredo */
    {IPV6(7, 0xfc), SCOPE_PRIVATE},
    {IPV6(10, 0xfe, 0xc0), SCOPE_PRIVATE},
    {IPV6(8, 0xff), SCOPE_PRIVATE},
};

static const struct address_range six_to_four = IPV6(16, 0x20, 0x02);
static const struct address_range unspecified_and_loopback = IPV6(127, 0);

/* Ranges whose prefix is followed by an IPv4 address. */
static const struct address_range wrappers[] = {
    IPV6(96, 0x00, 0x64, 0xff, 0x9b), /* NAT64 */
    IPV6(96, 0),                      /* IPv4-compatible */
    IPV6(96, [8] = 0xff, 0xff),       /* IPv4-translated */
    IPV6(16, 0x20, 0x02),             /* 6to4 */
};

static struct address from_ipv4(const void *bytes)
{
    struct address address = all_ipv4.first;

    memcpy(&address.bytes[IPV4_AT], bytes, IPV4_SIZE);
    return address;
}

static bool parse_ipv4_part(struct cursor part, uint64_t max, uint64_t *value)
{
    unsigned base = cursor_skip_any_case(&part, "0x") ? 16 : cursor_starts_with(part, "0") ? 8 : 10;

    return cursor_to_number(part, base, max, value);
}

/* As inet_aton() reads it, without that function's taste for trailing junk: the last part fills what is left.
 */
static bool parse_ipv4(struct cursor text, struct address *address)
{
    uint64_t whole = 0, value;
    unsigned bits_left = 32;
    struct cursor part;

    while (bits_left > 8 && cursor_take_until(&text, ".", &part)) {
        if (!parse_ipv4_part(part, UINT8_MAX, &value))
            return false;
        bits_left -= 8;
        whole |= value << bits_left;
    }
    if (!parse_ipv4_part(text, (UINT64_C(1) << bits_left) - 1, &value))
        return false;

    uint32_t bytes = htonl(whole | value);
    *address = from_ipv4(&bytes);
    return true;
}

/* macOS's inet_pton() would take a zone, and fold it into the address. */
static bool is_ipv6_byte(uint8_t byte)
{
    return byte && strchr("0123456789abcdefABCDEF:.", byte);
}

bool address_parse(struct cursor text, struct address *address)
{
    char terminated[INET6_ADDRSTRLEN] = "";

    if (!cursor_contains(text, ":"))
        return parse_ipv4(text, address);
    if (text.size >= sizeof terminated || !cursor_is_all(text, is_ipv6_byte))
        return false;
    memcpy(terminated, text.data, text.size);
    return inet_pton(AF_INET6, terminated, address->bytes) == 1;
}

void address_format(const struct address *address, char text[INET6_ADDRSTRLEN])
{
    if (address_is_ipv4(address))
        inet_ntop(AF_INET, &address->bytes[IPV4_AT], text, INET6_ADDRSTRLEN);
    else
        inet_ntop(AF_INET6, address->bytes, text, INET6_ADDRSTRLEN);
}

bool address_equals(const struct address *a, const struct address *b)
{
    return memcmp(a->bytes, b->bytes, sizeof a->bytes) == 0;
}

bool address_is_ipv4(const struct address *address)
{
    return address_range_holds(&all_ipv4, address);
}

bool address_inner(const struct address *address, struct address *inner)
{
    for (size_t i = 0; i < COUNT_OF(wrappers); i++) {
        if (address_range_holds(&wrappers[i], address)
            && !address_range_holds(&unspecified_and_loopback, address)) {
            *inner = from_ipv4(&address->bytes[wrappers[i].bits / 8]);
            return true;
        }
    }
    return false;
}

struct address address_plain(const struct address *address)
{
    struct address inner;

    return !address_range_holds(&six_to_four, address) && address_inner(address, &inner) ? inner : *address;
}

enum address_scope address_scope(const struct address *address)
{
    struct address inner;

    if (address_inner(address, &inner)) {
        enum address_scope scope = address_scope(&inner);

        /* A wrapped 127.0.0.1 leaves this machine, so it earns none of the trust that loopback gets. */
        return scope == SCOPE_LOOPBACK ? SCOPE_PRIVATE : scope;
    }
    for (size_t i = 0; i < COUNT_OF(scopes); i++)
        if (address_range_holds(&scopes[i].range, address))
            return scopes[i].scope;
    return SCOPE_PUBLIC;
}

bool address_range_parse(struct cursor text, struct address_range *range)
{
    struct cursor first;
    uint64_t bits;

    if (!cursor_take_until(&text, "/", &first) || !address_parse(first, &range->first))
        return false;

    unsigned implied = cursor_contains(first, ":") ? 0 : IPV4_PREFIX_BITS;
    if (!cursor_to_number(text, 10, 128 - implied, &bits))
        return false;
    range->bits = implied + bits;
    return true;
}

bool address_range_holds(const struct address_range *range, const struct address *address)
{
    unsigned whole = range->bits / 8, spare = range->bits % 8;

    return memcmp(range->first.bytes, address->bytes, whole) == 0
        && (!spare || (range->first.bytes[whole] ^ address->bytes[whole]) >> (8 - spare) == 0);
}

bool address_from_socket(const struct sockaddr *socket_address, struct address *address, uint16_t *port)
{
    struct sockaddr_in ipv4;
    struct sockaddr_in6 ipv6;
    uint16_t found;

    if (socket_address->sa_family == AF_INET) {
        memcpy(&ipv4, socket_address, sizeof ipv4);
        *address = from_ipv4(&ipv4.sin_addr);
        found = ipv4.sin_port;
    } else if (socket_address->sa_family == AF_INET6) {
        memcpy(&ipv6, socket_address, sizeof ipv6);
        memcpy(address->bytes, &ipv6.sin6_addr, sizeof address->bytes);
        found = ipv6.sin6_port;
    } else {
        return false;
    }
    if (port)
        *port = ntohs(found);
    return true;
}

socklen_t address_to_socket(const struct address *address, uint16_t port,
                            struct sockaddr_storage *socket_address)
{
    struct sockaddr_in ipv4 = {.sin_family = AF_INET, .sin_port = htons(port)};
    struct sockaddr_in6 ipv6 = {.sin6_family = AF_INET6, .sin6_port = htons(port)};

    memset(socket_address, 0, sizeof *socket_address);
    if (address_is_ipv4(address)) {
        memcpy(&ipv4.sin_addr, &address->bytes[IPV4_AT], IPV4_SIZE);
        memcpy(socket_address, &ipv4, sizeof ipv4);
        return sizeof ipv4;
    }
    memcpy(&ipv6.sin6_addr, address->bytes, sizeof address->bytes);
    memcpy(socket_address, &ipv6, sizeof ipv6);
    return sizeof ipv6;
}
