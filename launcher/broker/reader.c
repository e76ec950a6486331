#include "launcher/broker/reader.h"

#include <stdlib.h>
#include <string.h>
#include <sys/socket.h>

enum { READ_SIZE = 64 * 1024 };

enum parse_result frame_collect(int fd, struct text *input)
{
    ssize_t received = recv(fd, text_reserve(input, READ_SIZE), READ_SIZE, MSG_DONTWAIT);
    uint32_t size;

    if (received <= 0)
        return PARSE_MALFORMED;
    text_resize(input, input->size + received);
    if (input->size < sizeof size)
        return PARSE_INCOMPLETE;
    memcpy(&size, input->data, sizeof size);
    if (size > FRAME_SIZE_LIMIT)
        return PARSE_TOO_LARGE;
    if (input->size < sizeof size + size)
        return PARSE_INCOMPLETE;
    return input->size == sizeof size + size ? PARSE_DONE : PARSE_MALFORMED;
}

bool reader_start(struct reader *reader, void (*run)(void *task, int channel), void *task,
                  const char *program, struct error *error)
{
    const char *home = getenv("HOME");
    struct confinement confinement = {home && *home ? home : "/Users", .program = program,
                                      .follows_paths = true};

    return helper_start(&reader->helper,
                        &(struct helper_task){run, task, .confinement = &confinement, .is_isolated = true},
                        error);
}

static void stop_waiting(struct reader *reader)
{
    if (reader->readable)
        event_free(reader->readable);
    reader->readable = NULL;
    text_free(&reader->input);
}

static void on_readable(evutil_socket_t channel, short what, void *owner)
{
    struct reader *reader = owner;
    enum parse_result result = frame_collect(channel, &reader->input);
    struct cursor json = text_cursor(&reader->input);

    if (result == PARSE_INCOMPLETE)
        return;
    cursor_take_at_most(&json, result == PARSE_DONE ? sizeof(uint32_t) : json.size);

    struct message answer = message_parse(json, reader->route);
    stop_waiting(reader);
    reader->on_answer(reader->owner, answer);
}

void reader_await(struct reader *reader, struct event_base *loop, enum route route,
                  void (*on_answer)(void *owner, struct message answer), void *owner)
{
    reader->route = route;
    reader->on_answer = on_answer;
    reader->owner = owner;
    reader->readable = event_new(loop, reader->helper.channel, EV_READ | EV_PERSIST, on_readable, reader);
    event_add(reader->readable, &(struct timeval){READER_TIMEOUT_S});
}

/* One that has only just started has no group yet. */
void reader_end(struct reader *reader)
{
    stop_waiting(reader);
    if (reader->helper.pid) {
        kill(reader->helper.pid, SIGKILL);
        kill(-reader->helper.pid, SIGKILL);
    }
    helper_end(&reader->helper);
}
