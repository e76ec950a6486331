#include "launcher/guest/command_client.h"

#include <errno.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/select.h>
#include <sys/socket.h>
#include <sys/un.h>
#include <unistd.h>

#include "launcher/os/signals.h"
#include "launcher/plan/plan.h"
#include "lib/ipc/message.h"
#include "lib/process/process.h"

enum { SIGNAL_STATUS = 128 };

static int give_up(const char *cause)
{
    fprintf(stderr, CLIENT_FAILURE "%s\n", cause);
    return EXIT_NO_BOX;
}

static struct strings list_of(char **words)
{
    struct strings list = {words};

    while (words[list.count])
        list.count++;
    return list;
}

static void send_request(int broker, char **words)
{
    char *folder = getcwd(NULL, 0);
    bool may_write = false;

    for (; *words && strcmp(*words, "--") != 0; words++)
        may_write |= strcmp(*words, "--bind") == 0;

    struct strings command = list_of(*words ? words + 1 : words), environment = list_of(environ);
    MESSAGE_SEND(broker, MESSAGE_COMMAND, with_texts("command", &command),
                 with_texts("environment", &environment), with_text("folder", folder),
                 with_flag("is_read_only", !may_write));
    free(folder);
}

static int call_broker(void)
{
    struct sockaddr_un place = {.sun_family = AF_UNIX};
    int fd = socket(AF_UNIX, SOCK_STREAM, 0);

    snprintf(place.sun_path, sizeof place.sun_path, "%.*s/" BOX_SOCKET,
             CURSOR_FORMAT(cursor_of(getenv("TMPDIR"))));
    if (fd >= 0 && (fd >= FD_SETSIZE || connect(fd, (struct sockaddr *)&place, sizeof place) != 0))
        descriptor_close(&fd);
    return fd;
}

/* A supervisor that ends without a word was killed, and its command with it or by it. */
static int stand_in(int supervisor)
{
    fd_set readable;
    int count;

    signals_hold();
    for (int fd = 0; fd <= STDERR_FILENO; fd++)
        MESSAGE_SEND(supervisor, MESSAGE_STREAM, with_fd(fd));
    do {
        for (int number; (number = signals_take());)
            MESSAGE_SEND(supervisor, MESSAGE_SIGNAL, with_count("number", number));
        FD_ZERO(&readable);
        FD_SET(supervisor, &readable);
        count = pselect(supervisor + 1, &readable, NULL, NULL, NULL, signals_open_mask());
    } while (count < 0 && errno == EINTR);

    const cJSON *report = message_receive(supervisor, SUPERVISOR_TO_DSH).body;
    int number = report ? (int)(json_count(report, "number") % NSIG) : SIGKILL;
    if (number)
        signals_die_of(number);
    return number ? SIGNAL_STATUS + number : (uint8_t)json_count(report, "status");
}

int command_client_run(char **words)
{
    int broker = call_broker();
    struct message reply;
    struct error error;

    if (broker < 0)
        return give_up("cannot reach the launcher, so the command was not run");
    send_request(broker, words);
    if (message_expect(broker, BROKER_TO_DSH, MESSAGE_READY, &reply,
                       "the command's box has gone, so it was not run", &error))
        return stand_in(broker);
    if (reply.type != MESSAGE_REFUSED)
        return give_up(error.text);
    tell_user("%s", json_string(reply.body, "text"));
    return EXIT_CANNOT_RUN;
}
