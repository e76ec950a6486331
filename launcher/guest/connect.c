#include "launcher/guest/connect.h"

#include <fcntl.h>
#include <poll.h>
#include <signal.h>
#include <string.h>
#include <unistd.h>

#include "lib/base/file.h"
#include "lib/base/json.h"
#include "lib/base/memory.h"
#include "lib/net/socket.h"
#include "lib/policy/url.h"
#include "lib/wire/http_head.h"

enum { BUFFER_SIZE = 64 * 1024 };

static int ask_for_tunnel(const char *host, const char *port, struct error *error)
{
    struct text request = {0};
    struct url proxy;

    if (!url_parse(cursor_of(getenv("HTTPS_PROXY")), &proxy, error)) {
        fail_within(error, "HTTPS_PROXY");
        return -1;
    }

    char *target =
        strchr(host, ':') ? format_string("[%s]:%s", host, port) : format_string("%s:%s", host, port);
    text_printf(&request, "CONNECT %s HTTP/1.1\r\nHost: %s\r\n", target, target);
    if (proxy.user_info.size) {
        text_add(&request, "Proxy-Authorization: Basic ");
        text_add_base64(&request, proxy.user_info);
        text_add(&request, "\r\n");
    }
    text_add(&request, "\r\n");

    int fd = socket_connect(&proxy.endpoint.host.address, proxy.endpoint.port);
    if (fd < 0 || poll(&(struct pollfd){fd, POLLOUT}, 1, -1) < 0 || fcntl(fd, F_SETFL, 0) != 0
        || !file_write_all(fd, text_cursor(&request))) {
        fail_errno(error, "cannot reach the proxy");
        fd = -1;
    }
    text_free(&request);
    free(target);
    return fd;
}

static bool pass_on_refusal(int fd, unsigned status, struct error *error)
{
    struct text body = {0};

    shutdown(fd, SHUT_WR);
    BEST_EFFORT(file_read_descriptor(fd, "", BUFFER_SIZE, &body, NULL));

    cJSON *answer = json_parse(text_cursor(&body), NULL);
    const char *message = json_string(json_member(answer, "error"), "message");
    fail(error, "the proxy answered %u: %s", status, message ? message : "");
    cJSON_Delete(answer);
    text_free(&body);
    return false;
}

/* A byte at a time, since the server's own first words may follow the head at once. */
static bool await_tunnel(int fd, struct error *error)
{
    enum parse_result result = PARSE_INCOMPLETE;
    struct http_head head = {0};
    struct text answer = {0};
    char byte;

    fail(error, "the proxy closed the connection");
    while (result == PARSE_INCOMPLETE && read(fd, &byte, 1) == 1) {
        text_add_bytes(&answer, (struct cursor){&byte, 1});
        result = http_parse_response(text_cursor(&answer), &head, error);
    }
    text_free(&answer);
    return result == PARSE_DONE && (head.status == 200 || pass_on_refusal(fd, head.status, error));
}

int connect_run(const char *host, const char *port)
{
    struct error error;
    int fd = ask_for_tunnel(host, port, &error);

    if (fd < 0 || !await_tunnel(fd, &error)) {
        tell_user("%s", error.text);
        return EXIT_DOES_NOT_HOLD;
    }

    /* A process for each direction, so that neither can hold up the other. */
    pid_t sender = fork();
    if (sender == 0) {
        file_copy_all(STDIN_FILENO, fd);
        _exit(shutdown(fd, SHUT_WR) != 0);
    }
    if (sender < 0)
        return EXIT_DOES_NOT_HOLD;
    file_copy_all(fd, STDOUT_FILENO);
    kill(sender, SIGTERM);
    return EXIT_HOLDS;
}
