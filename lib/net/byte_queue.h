/* Bytes in, bytes out, in one piece so that a parser can look at them. The zero value is empty, and an empty
 * queue holds no memory. */
#pragma once

#include "lib/base/cursor.h"

struct byte_queue {
    char *data;
    size_t start, end, capacity;
    bool holds_secret; /* wipe, rather than leave behind, until it is next empty */
};

void byte_queue_add(struct byte_queue *queue, struct cursor bytes);
struct cursor byte_queue_peek(const struct byte_queue *queue);
size_t byte_queue_size(const struct byte_queue *queue);
void byte_queue_drop(struct byte_queue *queue, size_t size);
void byte_queue_free(struct byte_queue *queue);
