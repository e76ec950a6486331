#include "log_fixture.h"

#include <fcntl.h>

#include "lib/net/socket.h"
#include "proxy/connection/listener.h"

static void count_client(void *owner, int client)
{
    ((struct server *)owner)->connection_count++;
    close(client);
}

/* The count is set, since few machines let one process open that many. */
static void the_connection_after_the_32768th_is_refused_and_logged(void **state)
{
    static struct server server = {.connection_count = 32767};
    struct address loopback;
    char path[256], answer[512] = "";

    server.loop = event_base_new();
    server.log = open_log(path);
    address_parse(cursor_of("127.0.0.1"), &loopback);

    int listener = socket_listen(&loopback, 0);
    listener_start_service(&server, listener, count_client, &server);
    for (size_t i = 0; i < 2; i++) {
        int client = socket_connect(&loopback, socket_local_port(listener));

        event_base_loop(server.loop, EVLOOP_ONCE);
        fcntl(client, F_SETFL, 0);
        assert_int_equal(read(client, answer, sizeof answer - 1) > 0, i);
        assert_int_equal(server.connection_count, 32768);
        close(client);
    }
    assert_holds(answer, "HTTP/1.1 503");
    listeners_free_except(&server, NULL);
    assert_true(log_finish(server.log, NULL));
    event_base_free(server.loop);

    struct text log = content_of(path);
    assert_holds(text_string(&log), "\"reason\":\"overloaded\"");
    text_free(&log);
}

int main(void)
{
    const struct CMUnitTest tests[] = {LOG_TEST(the_connection_after_the_32768th_is_refused_and_logged)};

    return cmocka_run_group_tests(tests, NULL, NULL);
}
