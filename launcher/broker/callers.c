#include "launcher/broker/callers.h"

#include <errno.h>
#include <fcntl.h>
#include <sys/socket.h>
#include <unistd.h>

#include "launcher/reader/readers.h"
#include "lib/base/memory.h"

enum { CALLER_LIMIT = 64, REQUEST_TIMEOUT_S = 10 };

struct caller {
    struct callers *callers;
    int fd; /* blocking, as the supervisor wants it */
    struct event *readable;
    struct text input;
    struct reader reader;
    struct broker_request request;
    enum { SENDING, WITH_READER, WITH_AUTHORIZER } stage;
};

static void hang_up(struct caller *caller)
{
    event_add(caller->callers->acceptable, NULL);
    caller->callers->count--;
    event_free(caller->readable);
    close(caller->fd);
    text_free(&caller->input);
    reader_end(&caller->reader);
    broker_request_free(&caller->request);
    free(caller);
}

static void answer(struct caller *caller, enum message_type type, struct member member)
{
    fcntl(caller->fd, F_SETFL, O_NONBLOCK);
    MESSAGE_SEND(caller->fd, type, member);
    hang_up(caller);
}

void caller_reply(struct caller *caller, const char *read)
{
    answer(caller, MESSAGE_REPLY, with_text("read", read));
}

void caller_refuse(struct caller *caller, const char *reason)
{
    answer(caller, MESSAGE_REFUSED, with_text("text", reason));
}

void caller_admit(struct caller *caller, const struct rights *granted)
{
    struct callers *callers = caller->callers;
    struct error error;

    if (sandbox_pool_run(callers->pool, &caller->request, granted ? granted : callers->authorizer->standing,
                         granted != NULL, caller->fd, &error))
        hang_up(caller);
    else
        answer(caller, MESSAGE_ERROR, with_text("text", error.text));
}

static void on_request(void *owner, const struct message *message)
{
    struct caller *caller = owner;
    const struct authorizer *authorizer = caller->callers->authorizer;
    struct error error;

    caller->stage = WITH_AUTHORIZER;
    if (!broker_request_take(&caller->request, message, &error))
        caller_refuse(caller, error.text);
    else if (authorizer->on_request)
        authorizer->on_request(authorizer->owner, caller, &caller->request);
    else if (message->type == MESSAGE_COMMAND)
        caller_admit(caller, NULL);
    else
        answer(caller, MESSAGE_ERROR, with_text("text", "the request is not for a command"));
}

static bool hand_to_reader(struct caller *caller, struct error *error)
{
    caller->stage = WITH_READER;
    caller->reader = (struct reader){on_request, caller};
    event_remove_timer(caller->readable);
    if (!reader_start(&caller->reader, &caller->callers->readers, caller->callers->pool->loop, error))
        return false;
    return send(caller->reader.helper.channel, caller->input.data, caller->input.size, MSG_NOSIGNAL)
        == (ssize_t)caller->input.size
        || fail_errno(error, "cannot hand the request to its reader");
}

/* A caller that waits has nothing more to say, so anything from it is its end. */
static void on_readable(evutil_socket_t fd, short what, void *owner)
{
    struct caller *caller = owner;
    const struct authorizer *authorizer = caller->callers->authorizer;
    enum parse_result result = caller->stage == SENDING ? frame_collect(fd, &caller->input) : PARSE_MALFORMED;
    struct error error;

    if (caller->stage == WITH_AUTHORIZER && authorizer->on_gone)
        authorizer->on_gone(authorizer->owner, caller);
    if (result == PARSE_MALFORMED)
        hang_up(caller);
    else if (result == PARSE_TOO_LARGE)
        caller_refuse(caller, "the command and its variables are too long; put it in a file, and run that");
    else if (result == PARSE_DONE && !hand_to_reader(caller, &error))
        answer(caller, MESSAGE_ERROR, with_text("text", error.text));
}

/* With no room, the next caller waits in the socket's queue until one has gone. */
static void on_acceptable(evutil_socket_t listener, short what, void *owner)
{
    struct callers *callers = owner;
    int fd = accept(listener, NULL, NULL);

    if (fd < 0 ? errno == EMFILE && callers->count : callers->count + 1 >= CALLER_LIMIT)
        event_del(callers->acceptable);
    if (fd < 0)
        return;

    struct caller *caller = allocate(sizeof *caller);
    fcntl(fd, F_SETFL, 0);
    callers->count++;
    *caller = (struct caller){callers, fd,
                              event_new(callers->pool->loop, fd, EV_READ | EV_PERSIST, on_readable, caller)};
    event_add(caller->readable, &(struct timeval){REQUEST_TIMEOUT_S});
}

void callers_listen(struct callers *callers, int listener)
{
    callers->readers = (struct readers){read_requests, .route = DSH_TO_BROKER};
    readers_prepare(&callers->readers);
    fcntl(listener, F_SETFL, O_NONBLOCK);
    callers->acceptable =
        event_new(callers->pool->loop, listener, EV_READ | EV_PERSIST, on_acceptable, callers);
    event_add(callers->acceptable, NULL);
}
