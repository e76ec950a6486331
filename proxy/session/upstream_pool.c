#include "proxy/session/upstream_pool.h"

#include <sys/queue.h>

#include "lib/base/memory.h"
#include "lib/net/timer.h"

struct entry {
    TAILQ_ENTRY(entry) link;
    struct upstream_pool *pool;
    struct idle_upstream upstream;
    struct event *expiry;
};

struct upstream_pool {
    struct event_base *loop;
    TAILQ_HEAD(entries, entry) entries; /* newest first */
    size_t count;
};

static struct idle_upstream remove_entry(struct upstream_pool *pool, struct entry *entry)
{
    struct idle_upstream upstream = entry->upstream;

    TAILQ_REMOVE(&pool->entries, entry, link);
    pool->count--;
    stream_watch(upstream.stream, NULL, NULL);
    event_free(entry->expiry);
    free(entry);
    return upstream;
}

static void close_entry(struct upstream_pool *pool, struct entry *entry)
{
    stream_free(remove_entry(pool, entry).stream);
}

static void on_expiry(evutil_socket_t fd, short what, void *owner)
{
    struct entry *entry = owner;

    close_entry(entry->pool, entry);
}

/* What a host says unasked must never pass for the answer to the next request. */
static void on_change(void *owner)
{
    struct entry *entry = owner;

    if (!stream_is_idle(entry->upstream.stream))
        close_entry(entry->pool, entry);
}

void upstream_pool_put(struct upstream_pool *pool, struct idle_upstream upstream)
{
    time_t seconds = upstream.good_until - time(NULL);

    if (seconds <= 0 || !stream_is_secure(upstream.stream) || !stream_is_idle(upstream.stream)) {
        stream_free(upstream.stream);
        return;
    }
    if (pool->count == UPSTREAM_POOL_LIMIT)
        close_entry(pool, TAILQ_LAST(&pool->entries, entries));

    struct entry *entry = allocate(sizeof *entry);
    *entry = (struct entry){
        .pool = pool, .upstream = upstream, .expiry = evtimer_new(pool->loop, on_expiry, entry)};
    TAILQ_INSERT_HEAD(&pool->entries, entry, link);
    pool->count++;
    timer_start(entry->expiry, (uint64_t)seconds * 1000);
    stream_count_into(upstream.stream, NULL);
    stream_watch(upstream.stream, on_change, entry);
}

struct idle_upstream upstream_pool_take(struct upstream_pool *pool, const struct endpoint *target,
                                        uint8_t source)
{
    time_t now = time(NULL);

    for (struct entry *entry = TAILQ_FIRST(&pool->entries); entry; entry = TAILQ_NEXT(entry, link))
        if (entry->upstream.source == source && endpoint_equals(&entry->upstream.target, target)
            && now < entry->upstream.good_until)
            return remove_entry(pool, entry);
    return (struct idle_upstream){0};
}

void upstream_pool_clear(struct upstream_pool *pool)
{
    for (struct entry *entry = TAILQ_FIRST(&pool->entries), *next; entry; entry = next) {
        next = TAILQ_NEXT(entry, link);
        close_entry(pool, entry);
    }
}

struct upstream_pool *upstream_pool_create(struct event_base *loop)
{
    struct upstream_pool *pool = allocate(sizeof *pool);

    pool->loop = loop;
    TAILQ_INIT(&pool->entries);
    return pool;
}

void upstream_pool_free(struct upstream_pool *pool)
{
    upstream_pool_clear(pool);
    free(pool);
}
