#include "proxy/cli/approval_link.h"

#include <unistd.h>

#include "lib/ipc/message.h"
#include "proxy/session/questions.h"

static void send_answer(void *owner, uint64_t id, const char *answer)
{
    const struct approval_link *link = owner;

    MESSAGE_SEND(event_get_fd(link->readable), MESSAGE_ANSWER, with_count("id", id),
                 with_text("answer", answer));
}

static void send_remember(void *owner, uint64_t id)
{
    const struct approval_link *link = owner;

    MESSAGE_SEND(event_get_fd(link->readable), MESSAGE_REMEMBER, with_count("id", id));
}

static void on_message(evutil_socket_t channel, short what, void *owner)
{
    struct approval_link *link = owner;
    struct message message = message_receive(channel, AUTHORIZER_TO_PROXY);
    struct approval_request request = {.id = json_count(message.body, "id"),
                                       .action = json_string(message.body, "action"),
                                       .subject = json_string(message.body, "subject"),
                                       .command = json_string(message.body, "command"),
                                       .always = json_string(message.body, "always"),
                                       .on_answer = send_answer,
                                       .on_always = send_remember,
                                       .owner = link};

    if (request.id && message.type == MESSAGE_WITHDRAW)
        questions_withdraw(link->server->questions, request.id);
    else if (request.id && message.type == MESSAGE_REMEMBERED)
        questions_take_remembered(link->server->questions, request.id, json_string(message.body, "failure"));
    else if (request.id && message.type == MESSAGE_ASK && cursor_of(request.action).size)
        questions_request_approval(link->server->questions, &request);
    else
        approval_link_stop(link);
    message_free(&message);
}

void approval_link_start(struct approval_link *link, struct server *server, int channel)
{
    approval_link_stop(link);
    *link = (struct approval_link){server,
                                   event_new(server->loop, channel, EV_READ | EV_PERSIST, on_message, link)};
    event_add(link->readable, NULL);
}

void approval_link_stop(struct approval_link *link)
{
    if (!link->readable)
        return;

    int channel = event_get_fd(link->readable);
    questions_withdraw(link->server->questions, 0);
    event_free(link->readable);
    close(channel);
    *link = (struct approval_link){0};
}
