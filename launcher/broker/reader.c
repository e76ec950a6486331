#include "launcher/broker/reader.h"

#include <string.h>
#include <sys/socket.h>

enum { READ_SIZE = 64 * 1024, SEND_TIMEOUT_S = 5 };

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

static bool start_idle(struct readers *readers, struct error *error)
{
    struct confinement confinement = {.program = readers->program, .follows_paths = true};
    struct helper_task task = {readers->run, readers->task, .confinement = &confinement, .is_isolated = true};

    if (!helper_start(&readers->idle, &task, error))
        return false;
    setsockopt(readers->idle.channel, SOL_SOCKET, SO_SNDTIMEO, &(struct timeval){SEND_TIMEOUT_S},
               sizeof(struct timeval));
    return true;
}

/* One that has only just started has no group yet. */
static void kill_helper(struct helper *helper)
{
    if (helper->pid) {
        kill(helper->pid, SIGKILL);
        kill(-helper->pid, SIGKILL);
    }
    helper_end(helper);
}

void readers_prepare(struct readers *readers)
{
    start_idle(readers, NULL);
}

void readers_end(struct readers *readers)
{
    kill_helper(&readers->idle);
}

void reader_end(struct reader *reader)
{
    if (reader->readable)
        event_free(reader->readable);
    reader->readable = NULL;
    text_free(&reader->input);
    kill_helper(&reader->helper);
}

static void on_readable(evutil_socket_t channel, short what, void *owner)
{
    struct reader *reader = owner;
    enum parse_result result = frame_collect(channel, &reader->input);
    struct cursor json = text_cursor(&reader->input);

    if (result == PARSE_INCOMPLETE)
        return;
    cursor_take_at_most(&json, result == PARSE_DONE ? sizeof(uint32_t) : json.size);

    struct message answer = message_parse(json, reader->kind->route);
    if (answer.type && answer.type != MESSAGE_ERROR && !reader->kind->idle.pid) {
        reader->kind->idle = reader->helper;
        reader->helper.pid = 0;
    }
    reader_end(reader);
    reader->on_answer(reader->owner, &answer);
    message_free(&answer);
}

/* An idle one that has something to say has died, or is about to answer what nobody asked. */
bool reader_start(struct reader *reader, struct readers *kind, struct event_base *loop, struct error *error)
{
    if (kind->idle.pid && descriptor_is_ready(kind->idle.channel, 0))
        readers_end(kind);
    if (!kind->idle.pid && !start_idle(kind, error))
        return false;
    reader->kind = kind;
    reader->helper = kind->idle;
    kind->idle.pid = 0;
    reader->readable = event_new(loop, reader->helper.channel, EV_READ | EV_PERSIST, on_readable, reader);
    event_add(reader->readable, &(struct timeval){READER_TIMEOUT_S});
    return true;
}
