#include "launcher/sandbox/forwards.h"

#include <unistd.h>

#include "launcher/sandbox/listener.h"
#include "lib/base/memory.h"
#include "lib/policy/host.h"
#include "lib/process/process.h"

bool forwards_use(const struct box_forwards *forwards, uint16_t port)
{
    for (size_t i = 0; i < forwards->count; i++)
        if (forwards->items[i].port == port)
            return true;
    return false;
}

static bool read_forward(struct box_forwards *forwards, struct cursor word, struct error *error)
{
    struct cursor rest = word, first;
    char text[ENDPOINT_TEXT_SIZE];
    struct endpoint target;
    uint64_t port;
    bool has_port = cursor_take_until(&rest, ":", &first) && cursor_is_all(first, byte_is_digit);

    if (!endpoint_parse(has_port ? rest : word, 0, &target, NULL)
        || (has_port && !(cursor_to_number(first, 10, UINT16_MAX, &port) && port)))
        return fail(error,
                    "--forward takes HOST:PORT, or a local port before that, as in 15432:db.example:5432");
    if (!has_port)
        port = target.port;
    if (forwards_use(forwards, (uint16_t)port))
        return fail(
            error,
            "two hosts are forwarded from port %u; give one another, as in --forward 15432:db.example:5432",
            (unsigned)port);
    forwards->items = grow_array(forwards->items, forwards->count, sizeof *forwards->items);
    forwards->items[forwards->count++] =
        (struct box_forward){(uint16_t)port, copy_string(endpoint_format(&target, text))};
    return true;
}

bool forwards_read(struct box_forwards *forwards, const struct strings *words, struct error *error)
{
    if (words->count > BOX_PORT_LIMIT)
        return fail(error, "at most %d ports can be forwarded", BOX_PORT_LIMIT);
    for (size_t i = 0; i < words->count; i++)
        if (!read_forward(forwards, cursor_of(words->items[i]), error))
            return false;
    return true;
}

void forwards_free(struct box_forwards *forwards)
{
    for (size_t i = 0; i < forwards->count; i++)
        free(forwards->items[i].target);
    free(forwards->items);
}

/* To Seatbelt "localhost" is every address of the Mac, so no other program may have the port. */
static bool give_forward(const struct box_forward *forward, int proxy_channel, struct error *error)
{
    int fd = listener_port_is_taken(forward->port) ? -1 : listener_open("127.0.0.1", forward->port);

    if (fd < 0)
        return fail_errno(error, "cannot forward from port %u; choose another with --forward PORT:%s",
                          forward->port, forward->target);

    char *role = format_string("forward %s", forward->target);
    int twin = listener_open("::1", forward->port);
    bool is_given = listener_give(proxy_channel, role, dup(fd), forward->port, error)
        && (twin < 0 || listener_give(proxy_channel, role, dup(twin), forward->port, error))
        && listener_await_receipt(proxy_channel, error);
    descriptor_close(&twin);
    close(fd);
    free(role);
    return is_given;
}

bool forwards_give(const struct box_forwards *forwards, int proxy_channel, struct error *error)
{
    for (size_t i = 0; i < forwards->count; i++)
        if (!give_forward(&forwards->items[i], proxy_channel, error))
            return false;
    return true;
}
