/* What holds bytes on their way from one socket to another: a buffer or, on Linux, a pipe that they cross
 * without being copied. Carriers are pooled, and borrowed only while they hold something. */
#pragma once

#include <stdbool.h>
#include <sys/types.h>

struct relay_buffer;

/* A pipe costs more for each call and less for each byte, so it is lent only `for_bulk`. */
struct relay_buffer *relay_buffer_borrow(bool for_bulk);
/* What it still holds is dropped. */
void relay_buffer_return(struct relay_buffer *buffer);

/* As read() and write(). Fill only an empty one. */
ssize_t relay_buffer_fill(struct relay_buffer *buffer, int from);
ssize_t relay_buffer_drain(struct relay_buffer *buffer, int to);
bool relay_buffer_is_empty(const struct relay_buffer *buffer);
