#include "lib/net/relay_buffer.h"

#include <fcntl.h>
#include <unistd.h>

#include "lib/base/memory.h"
#include "lib/net/socket.h"

enum { BUFFER_SIZE = 256 * 1024, PIPE_SIZE = 1024 * 1024, SPARES_KEPT = 4 };

struct relay_buffer {
    struct kind *kind;
    size_t held, drained;
    int pipe[2];
    char buffer[];
};

struct kind {
    struct relay_buffer *(*create)(void);
    ssize_t (*fill)(struct relay_buffer *buffer, int from);
    ssize_t (*drain)(struct relay_buffer *buffer, int to);
    struct relay_buffer *spares[SPARES_KEPT];
    size_t spare_count;
};

static void destroy(struct relay_buffer *buffer)
{
    if (buffer->pipe[0] >= 0) {
        close(buffer->pipe[0]);
        close(buffer->pipe[1]);
    }
    free(buffer);
}

static struct relay_buffer *create(size_t buffer_size)
{
    struct relay_buffer *buffer = reallocate(NULL, sizeof *buffer + buffer_size);

    *buffer = (struct relay_buffer){.pipe = {-1, -1}};
    return buffer;
}

static struct relay_buffer *create_buffer(void)
{
    return create(BUFFER_SIZE);
}

static ssize_t fill_buffer(struct relay_buffer *buffer, int from)
{
    return read(from, buffer->buffer, BUFFER_SIZE);
}

static ssize_t drain_buffer(struct relay_buffer *buffer, int to)
{
    return write(to, buffer->buffer + buffer->drained, buffer->held - buffer->drained);
}

static struct kind buffers = {create_buffer, fill_buffer, drain_buffer};

#if defined(__linux__) && AIRLOCK_SPLICE
/* NULL when descriptors or the user's share of pipe memory have run out. */
static struct relay_buffer *create_pipe(void)
{
    struct relay_buffer *buffer = create(0);

    if (pipe2(buffer->pipe, O_NONBLOCK | O_CLOEXEC) == 0 && !socket_is_past_ceiling(buffer->pipe[1])
        && fcntl(buffer->pipe[0], F_SETPIPE_SZ, PIPE_SIZE) > 0)
        return buffer;
    destroy(buffer);
    return NULL;
}

static ssize_t fill_pipe(struct relay_buffer *buffer, int from)
{
    return splice(from, NULL, buffer->pipe[1], NULL, PIPE_SIZE, SPLICE_F_NONBLOCK);
}

static ssize_t drain_pipe(struct relay_buffer *buffer, int to)
{
    return splice(buffer->pipe[0], NULL, to, NULL, buffer->held - buffer->drained, SPLICE_F_NONBLOCK);
}

static struct kind pipes = {create_pipe, fill_pipe, drain_pipe}, *const bulk_kind = &pipes;
#else
static struct kind *const bulk_kind = &buffers;
#endif

static struct relay_buffer *borrow(struct kind *kind)
{
    struct relay_buffer *buffer = kind->spare_count ? kind->spares[--kind->spare_count] : kind->create();

    if (buffer)
        buffer->kind = kind;
    return buffer;
}

struct relay_buffer *relay_buffer_borrow(bool for_bulk)
{
    struct relay_buffer *buffer = for_bulk ? borrow(bulk_kind) : NULL;

    return buffer ? buffer : borrow(&buffers);
}

void relay_buffer_return(struct relay_buffer *buffer)
{
    struct kind *kind = buffer->kind;

    if (relay_buffer_is_empty(buffer) && kind->spare_count < SPARES_KEPT)
        kind->spares[kind->spare_count++] = buffer;
    else
        destroy(buffer);
}

ssize_t relay_buffer_fill(struct relay_buffer *buffer, int from)
{
    ssize_t size = buffer->kind->fill(buffer, from);

    buffer->held = size > 0 ? size : 0;
    buffer->drained = 0;
    return size;
}

ssize_t relay_buffer_drain(struct relay_buffer *buffer, int to)
{
    ssize_t size = buffer->kind->drain(buffer, to);

    buffer->drained += size > 0 ? size : 0;
    return size;
}

bool relay_buffer_is_empty(const struct relay_buffer *buffer)
{
    return buffer->drained == buffer->held;
}
