#include "launcher/broker/callers.h"

#include <errno.h>
#include <fcntl.h>
#include <sys/socket.h>
#include <unistd.h>

#include "launcher/broker/request.h"
#include "lib/base/memory.h"
#include "lib/ipc/message.h"

enum { CALLER_LIMIT = 64, READ_SIZE = 64 * 1024, REQUEST_TIMEOUT_S = 10 };

struct caller {
    struct callers *callers;
    int fd; /* blocking, as the supervisor wants it */
    struct event *readable;
    struct text input;
    struct request request;
    bool is_with_authorizer;
};

static void hang_up(struct caller *caller)
{
    event_add(caller->callers->acceptable, NULL);
    caller->callers->count--;
    event_free(caller->readable);
    close(caller->fd);
    text_free(&caller->input);
    request_free(&caller->request);
    free(caller);
}

static void answer(struct caller *caller, enum message_type type, struct member member)
{
    fcntl(caller->fd, F_SETFL, O_NONBLOCK);
    MESSAGE_SEND(caller->fd, type, member);
    hang_up(caller);
}

void caller_reply(struct caller *caller, const char *name, const char *text)
{
    answer(caller, MESSAGE_REPLY, with_text(name, text));
}

void caller_refuse(struct caller *caller, const char *reason)
{
    answer(caller, MESSAGE_REFUSED, with_text("text", reason));
}

void caller_admit(struct caller *caller, const struct rights *granted)
{
    struct callers *callers = caller->callers;
    struct error error;

    if (sandbox_pool_run(callers->pool, &caller->request.command,
                         granted ? granted : callers->authorizer->standing, granted != NULL, caller->fd,
                         &error))
        hang_up(caller);
    else
        answer(caller, MESSAGE_ERROR, with_text("text", error.text));
}

static void submit(struct caller *caller)
{
    const struct authorizer *authorizer = caller->callers->authorizer;

    caller->is_with_authorizer = true;
    event_remove_timer(caller->readable);
    if (caller->request.is_command && authorizer->on_command)
        authorizer->on_command(authorizer->owner, caller, &caller->request.command);
    else if (caller->request.is_command)
        caller_admit(caller, NULL);
    else if (authorizer->on_message)
        authorizer->on_message(authorizer->owner, caller, &caller->request.message);
    else
        answer(caller, MESSAGE_ERROR, with_text("text", "the request is not for a command"));
}

/* A caller that waits has nothing more to say, so anything from it is its end. */
static void on_readable(evutil_socket_t fd, short what, void *owner)
{
    struct caller *caller = owner;
    const struct authorizer *authorizer = caller->callers->authorizer;
    struct error error;

    if (caller->is_with_authorizer && authorizer->on_gone)
        authorizer->on_gone(authorizer->owner, caller);

    ssize_t size = caller->is_with_authorizer
        ? 0
        : recv(fd, text_reserve(&caller->input, READ_SIZE), READ_SIZE, MSG_DONTWAIT);
    if (size <= 0) {
        hang_up(caller);
        return;
    }
    text_resize(&caller->input, caller->input.size + size);

    enum parse_result result = request_parse(&caller->request, text_cursor(&caller->input), &error);
    if (result == PARSE_DONE)
        submit(caller);
    else if (result != PARSE_INCOMPLETE)
        caller_refuse(caller, error.text);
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
    fcntl(listener, F_SETFL, O_NONBLOCK);
    callers->acceptable =
        event_new(callers->pool->loop, listener, EV_READ | EV_PERSIST, on_acceptable, callers);
    event_add(callers->acceptable, NULL);
}
