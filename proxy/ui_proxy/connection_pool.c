#include "proxy/ui_proxy/connection_pool.h"

#include "lib/base/memory.h"
#include "lib/base/text.h"
#include "lib/wire/http_head.h"

enum { SPARE_LIMIT = 64, SHORTEST_SECRET = 32 };

struct connection_pool {
    struct server *server;
    struct text secret;
    struct stream *spares[SPARE_LIMIT];
    size_t count;
    void (*on_spare)(void *owner);
    void *owner;
};

/* A spare connection has nothing to say. */
static void drop_dead(void *owner)
{
    struct connection_pool *pool = owner;

    for (size_t i = pool->count; i-- > 0;) {
        if (stream_has_ended(pool->spares[i]) || stream_input(pool->spares[i]).size) {
            stream_free(pool->spares[i]);
            pool->spares[i] = pool->spares[--pool->count];
        }
    }
}

static bool claim(void *owner, const struct http_head *request, struct stream *client)
{
    struct connection_pool *pool = owner;
    const struct cursor *secret = http_head_find(request, "ui-secret");

    if (!cursor_equals(request->target, "ui.dsh-airlock.invalid:1") || !secret
        || secret->size < SHORTEST_SECRET || pool->count == SPARE_LIMIT)
        return false;
    if (!pool->secret.size)
        text_add_bytes(&pool->secret, *secret);
    if (!cursor_equals_secret(*secret, text_cursor(&pool->secret)))
        return false;
    stream_consume(client, request->size);
    stream_write(client, cursor_of("HTTP/1.1 200 OK\r\nUI: open\r\n\r\n"));
    stream_flush(client);
    stream_watch(client, drop_dead, pool);
    pool->spares[pool->count++] = client;
    pool->on_spare(pool->owner);
    return true;
}

struct connection_pool *connection_pool_create(struct server *server, void (*on_spare)(void *owner),
                                               void *owner)
{
    struct connection_pool *pool = allocate(sizeof *pool);

    *pool = (struct connection_pool){.server = server, .on_spare = on_spare, .owner = owner};
    server->connect_handler = (struct connect_handler){claim, pool};
    return pool;
}

struct stream *connection_pool_take(struct connection_pool *pool)
{
    drop_dead(pool);
    return pool->count ? pool->spares[--pool->count] : NULL;
}

void connection_pool_free(struct connection_pool *pool)
{
    pool->server->connect_handler = (struct connect_handler){0};
    while (pool->count)
        stream_free(pool->spares[--pool->count]);
    text_wipe(&pool->secret);
    free(pool);
}
