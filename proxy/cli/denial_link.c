#include "proxy/cli/denial_link.h"

#include <unistd.h>

#include "lib/ipc/message.h"
#include "lib/process/process.h"

#define ENDED_EARLY "the reader of Seatbelt's reports ended early"

/* `failure` is NULL if nothing was missed. */
static void close_link(struct denial_link *link, const char *failure)
{
    int channel = event_get_fd(link->readable);

    if (failure)
        log_unwatched(link->server->log, failure);
    event_free(link->readable);
    close(channel);
    link->readable = NULL;
}

static void on_message(evutil_socket_t channel, short what, void *owner)
{
    struct denial_link *link = owner;
    struct message message = message_receive(channel, DENIAL_READER_TO_PROXY);
    const cJSON *body = message.body;

    if (message.type == MESSAGE_DENIED)
        BEST_EFFORT(log_direct(link->server->log, source_named(cursor_of(json_string(body, "source"))), NULL,
                               (uint16_t)json_count(body, "port"), json_string(body, "protocol")));
    else
        close_link(link, message.type ? json_string(body, "text") : ENDED_EARLY);
    message_free(&message);
}

void denial_link_start(struct denial_link *link, struct server *server, int channel)
{
    denial_link_stop(link);
    *link = (struct denial_link){server,
                                 event_new(server->loop, channel, EV_READ | EV_PERSIST, on_message, link)};
    event_add(link->readable, NULL);
}

void denial_link_stop(struct denial_link *link)
{
    while (link->readable && descriptor_is_ready(event_get_fd(link->readable), 0))
        on_message(event_get_fd(link->readable), EV_READ, link);
    if (link->readable)
        close_link(link, ENDED_EARLY);
}
