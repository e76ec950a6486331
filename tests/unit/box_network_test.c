#include "log_fixture.h"

#include "proxy/capture/box_network.h"

static void stay_busy(evutil_socket_t fd, short what, void *owner)
{
}

static void proxy_that_is_still_busy_at_the_end_says_so_in_the_log(void **state)
{
    char path[256];
    int ends[2];
    struct server server = {.loop = event_base_new(), .log = open_log(path), .settings.timeout_ms = 1};

    assert_int_equal(pipe(ends), 0);

    struct event *always_ready = event_new(server.loop, ends[1], EV_WRITE | EV_PERSIST, stay_busy, NULL);
    event_add(always_ready, NULL);
    box_network_begin(&server, SOURCE_UNKNOWN, false);
    box_network_finish(&server);
    assert_true(log_finish(server.log, NULL));

    struct text content = content_of(path);
    assert_holds(content.data, "\"event\":\"omitted\",\"of\":\"connect\",\"reason\":\"unread\"");
    text_free(&content);
    event_free(always_ready);
    event_base_free(server.loop);
}

int main(void)
{
    const struct CMUnitTest tests[] = {LOG_TEST(proxy_that_is_still_busy_at_the_end_says_so_in_the_log)};

    return cmocka_run_group_tests(tests, NULL, NULL);
}
