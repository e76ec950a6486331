#include "launcher/sandbox/macos/denial.h"

#include "lib/base/json.h"

enum { DNS_PORT = 53 };

/* Takes what follows the last delimiter. `rest` keeps what precedes that. */
static bool take_last(struct cursor *rest, const char *delimiter, struct cursor *last)
{
    struct cursor whole = *rest, part;
    bool is_there = false;

    for (*last = whole; cursor_take_until(last, delimiter, &part); is_there = true)
        rest->size = (size_t)(part.data + part.size - whole.data);
    return is_there;
}

static enum source take_source(struct cursor *report, const char *tag)
{
    struct cursor rest = *report, message;

    if (!take_last(&rest, "\n", &message) || !cursor_skip(&message, tag) || !cursor_skip(&message, "-"))
        return SOURCE_UNKNOWN;
    *report = rest;
    return source_named(message);
}

static uint64_t read_count(struct cursor report)
{
    uint64_t count;

    return cursor_to_number(cursor_take_while(&report, byte_is_digit), 10, UINT32_MAX, &count) ? count : 1;
}

static uint16_t read_port(struct cursor address)
{
    struct cursor digits;
    uint64_t port;

    return take_last(&address, ":", &digits) && cursor_to_number(digits, 10, UINT16_MAX, &port) ? port : 0;
}

static enum denial_kind kind_of(struct cursor operation, struct cursor object)
{
    bool is_path = cursor_starts_with(object, "/");

    if (cursor_equals(operation, "mach-lookup"))
        return cursor_equals(object, "com.apple.dnssd.service") ? DENIAL_LOOKUP : DENIAL_OTHER;
    if (cursor_equals(operation, "network-outbound") && is_path)
        return cursor_equals(object, "/private/var/run/mDNSResponder") ? DENIAL_LOOKUP : DENIAL_OTHER;
    if (cursor_equals(operation, "network-outbound"))
        return read_port(object) ? DENIAL_CONNECT : DENIAL_OTHER;
    if (cursor_equals(operation, "network-bind") || cursor_equals(operation, "network-inbound"))
        return is_path ? DENIAL_OTHER : DENIAL_LISTEN;
    if (is_path && cursor_starts_with(operation, "file-read"))
        return DENIAL_READ;
    return is_path && cursor_starts_with(operation, "file-write") ? DENIAL_WRITE : DENIAL_OTHER;
}

static bool read_report(struct cursor report, const char *tag, struct denial *denial)
{
    struct cursor object, operation;

    *denial = (struct denial){.count = read_count(report)};
    denial->source = take_source(&report, tag);
    if (!take_last(&report, ") deny(1) ", &object) || !cursor_take_item(&object, ' ', &operation))
        return false;
    denial->kind = kind_of(operation, object);
    if (denial->kind == DENIAL_READ || denial->kind == DENIAL_WRITE)
        denial->path = cursor_copy(object);
    else
        denial->port = denial->kind == DENIAL_LOOKUP ? DNS_PORT : read_port(object);
    return true;
}

bool denial_parse(struct cursor line, const char *tag, struct denial *denial)
{
    /* Not json_parse(), or a program with broken UTF-8 in its name would go unseen. */
    cJSON *event = cJSON_ParseWithLength(line.data, line.size);
    bool is_report = cursor_equals(cursor_of(json_string(event, "processImagePath")), "/kernel")
        && cursor_ends_with(cursor_of(json_string(event, "senderImagePath")), "/Sandbox")
        && read_report(cursor_of(json_string(event, "eventMessage")), tag, denial);

    cJSON_Delete(event);
    return is_report;
}
