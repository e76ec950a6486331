#include "proxy/session/waits.h"

#include "lib/base/memory.h"

struct waits {
    size_t count;
    struct stream *listener;
};

static void drop_listener(struct waits *waits)
{
    stream_free(waits->listener);
    waits->listener = NULL;
}

static void on_listener(void *owner)
{
    struct waits *waits = owner;

    if (stream_has_ended(waits->listener) || stream_input(waits->listener).size)
        drop_listener(waits);
}

/* One that does not read would have us hold all that it is told. */
static void tell(struct waits *waits)
{
    if (waits->listener && !stream_has_room(waits->listener))
        drop_listener(waits);
    if (!waits->listener)
        return;
    stream_write(waits->listener, cursor_of(waits->count ? "1" : "0"));
    stream_flush(waits->listener);
}

bool waits_claim(struct waits *waits, const struct http_head *request, struct stream *client)
{
    if (waits->listener || !cursor_equals(request->target, "waits.dsh-airlock.invalid:1"))
        return false;
    stream_consume(client, request->size);
    stream_write(client, cursor_of("HTTP/1.1 200 OK\r\n\r\n"));
    stream_watch(client, on_listener, waits);
    waits->listener = client;
    tell(waits);
    return true;
}

void waits_begin(struct waits *waits)
{
    if (waits->count++ == 0)
        tell(waits);
}

void waits_end(struct waits *waits)
{
    if (--waits->count == 0)
        tell(waits);
}

struct waits *waits_create(void)
{
    return allocate(sizeof(struct waits));
}

void waits_free(struct waits *waits)
{
    if (waits)
        drop_listener(waits);
    free(waits);
}
