#include "lib/net/byte_queue.h"

#include <string.h>

#include "lib/base/memory.h"

static void make_room(struct byte_queue *queue, size_t added)
{
    struct cursor kept = byte_queue_peek(queue);
    struct byte_queue grown = {
        .end = kept.size, .capacity = 2 * (kept.size + added), .holds_secret = queue->holds_secret};

    grown.data = memcpy(reallocate(NULL, grown.capacity), kept.data, kept.size);
    byte_queue_free(queue);
    *queue = grown;
}

void byte_queue_add(struct byte_queue *queue, struct cursor bytes)
{
    if (bytes.size == 0)
        return;
    if (!queue->data || bytes.size > queue->capacity - queue->end)
        make_room(queue, bytes.size);
    memcpy(queue->data + queue->end, bytes.data, bytes.size);
    queue->end += bytes.size;
}

struct cursor byte_queue_peek(const struct byte_queue *queue)
{
    return (struct cursor){queue->data ? queue->data + queue->start : "", byte_queue_size(queue)};
}

size_t byte_queue_size(const struct byte_queue *queue)
{
    return queue->end - queue->start;
}

void byte_queue_drop(struct byte_queue *queue, size_t size)
{
    queue->start += size;
    if (queue->start == queue->end)
        byte_queue_free(queue);
}

void byte_queue_free(struct byte_queue *queue)
{
    if (queue->holds_secret)
        wipe(queue->data, queue->end);
    free(queue->data);
    *queue = (struct byte_queue){0};
}
