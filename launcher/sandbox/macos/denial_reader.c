#include "launcher/sandbox/macos/denial_reader.h"

#include <poll.h>
#include <signal.h>
#include <unistd.h>

#include "launcher/os/path.h"
#include "launcher/sandbox/macos/denial.h"
#include "lib/base/clock.h"
#include "lib/base/memory.h"
#include "lib/ipc/message.h"

enum {
    TIMEOUT_MS = 5000,
    MARK_GAP_MS = 20,
    READ_SIZE = 64 * 1024,
    LINE_LIMIT = 64 * 1024,
    REPEAT_LIMIT = 100,
};

struct reader {
    const struct denial_reader_task *task;
    struct text unread;
    bool has_ended;
    char *awaited; /* how the paths of the marks start, until one has come back */
    struct error failure;

    struct strings read, written; /* one more than is shown, if there are more */
};

static void note_path(const struct denial_reader_task *task, struct strings *paths, const char *path)
{
    if (paths->count > DENIED_PATH_LIMIT || strings_contain(paths, path)
        || path_is_within_any(path, &task->quiet))
        return;
    for (size_t i = 0; i < task->ways.count; i++)
        if (path_is_within(task->ways.items[i], path))
            return;
    strings_add(paths, path);
}

static void take_denial(struct reader *reader, const struct denial *denial)
{
    /* A report does not say whether a socket was for TCP or UDP. */
    const char *protocol = denial->kind == DENIAL_LOOKUP ? "dns"
        : denial->kind == DENIAL_LISTEN                  ? "listen"
                                                         : NULL;

    if (denial->path)
        note_path(reader->task, denial->kind == DENIAL_READ ? &reader->read : &reader->written, denial->path);
    if (denial->path || denial->kind == DENIAL_OTHER || denial->port == reader->task->canary_port)
        return;
    for (uint64_t i = 0; i < denial->count && i < REPEAT_LIMIT; i++)
        MESSAGE_SEND(reader->task->proxy_channel, MESSAGE_DENIED,
                     with_text("source", source_name(denial->source)), with_count("port", denial->port),
                     with_text("protocol", protocol));
}

static void take_line(struct reader *reader, struct cursor line)
{
    struct denial denial;

    if (cursor_starts_with(line, "log: "))
        fail(&reader->failure, "%.*s", CURSOR_FORMAT(line));
    if (!denial_parse(line, reader->task->tag, &denial))
        return;
    if (denial.source)
        take_denial(reader, &denial);
    else if (reader->awaited && cursor_starts_with(cursor_of(denial.path), reader->awaited))
        replace_string(&reader->awaited, NULL);
    free(denial.path);
}

static void read_stream(struct reader *reader)
{
    struct text *unread = &reader->unread, kept = {0};
    ssize_t size = read(reader->task->stream, text_reserve(unread, READ_SIZE), READ_SIZE);

    reader->has_ended = size <= 0;
    text_resize(unread, unread->size + (size > 0 ? size : 0));

    struct cursor rest = text_cursor(unread), line;
    while (cursor_take_until(&rest, "\n", &line))
        take_line(reader, line);
    if (rest.size <= LINE_LIMIT)
        text_add_bytes(&kept, rest);
    text_free(unread);
    *unread = kept;
}

/* Returns whether `other`, which may be -1, has turned readable. */
static bool await_stream(struct reader *reader, int other, int ms)
{
    struct pollfd watched[] = {{reader->has_ended ? -1 : reader->task->stream, POLLIN}, {other, POLLIN}};

    if (poll(watched, COUNT_OF(watched), ms) > 0 && watched[0].revents)
        read_stream(reader);
    return watched[1].revents != 0;
}

/* `log` misses what happens in its first moments, and runs late. So this process has itself refused
 * something, and waits for that report. Each try names a new path, since the kernel holds repeats back. */
static bool catch_up(struct reader *reader, const char *moment)
{
    uint64_t now = clock_ms(), deadline = now + TIMEOUT_MS, next_mark = now;

    replace_string(&reader->awaited, format_string("/private/tmp/%s-%s", reader->task->tag, moment));
    for (; reader->awaited && !reader->has_ended && now < deadline; now = clock_ms()) {
        if (now >= next_mark) {
            char *mark = format_string("%s-%ju", reader->awaited, (uintmax_t)now);

            mkdir(mark, S_IRWXU);
            free(mark);
            next_mark = now + MARK_GAP_MS;
        }
        await_stream(reader, -1, MARK_GAP_MS);
    }
    if (reader->awaited && !reader->failure.text[0])
        fail(&reader->failure, reader->has_ended ? "log stream ended early" : "log stream did not keep up");
    return !reader->awaited;
}

void denial_reader_run(void *task, int channel)
{
    struct reader reader = {task};
    bool has_begun = catch_up(&reader, "start");

    MESSAGE_SEND(channel, MESSAGE_READY);
    while (!await_stream(&reader, channel, -1))
        continue;

    bool is_whole = has_begun && catch_up(&reader, "end");
    if (!reader.has_ended)
        kill(reader.task->log, SIGKILL);
    message_send_outcome(reader.task->proxy_channel, is_whole, &reader.failure);
    MESSAGE_SEND(channel, MESSAGE_DENIED, with_texts("read", &reader.read),
                 with_texts("written", &reader.written),
                 with_text("failure", is_whole ? NULL : reader.failure.text));
    strings_free(&reader.read);
    strings_free(&reader.written);
    text_free(&reader.unread);
    free(reader.awaited);
}
