#include <errno.h>
#include <inttypes.h>
#include <string.h>
#include <unistd.h>

#include "../load/meter.h"
#include "lib/base/memory.h"
#include "lib/log/tally.h"
#include "origin.h"
#include "subject.h"
#include "trials.h"

enum { CONNECTIONS = 1000 * 1000, MOST_STEPS = 9, MOST_CLIENTS = 128, CHECKPOINTS = 10 };

/* The first two steps of each script are the two halves of a head that names the host. */
struct step {
    enum { END, SAY, SAY_HALF_HELLO, SAY_REST_OF_HELLO, HEAR, HEAR_HELLO, HEAR_END } kind;
    const char *text; /* to say, with @ for the host; or how what is heard starts */
};

/* clang-format off */
#define OPEN(port) {SAY, "CONNECT @:" #port " HT"}, {SAY, "TP/1.1\r\n\r\n"}
#define GET(path) {SAY, "GET http://@" path " HT"}, {SAY, "TP/1.1\r\nHost: @\r\n\r\n"}
#define ESTABLISHED {HEAR, "HTTP/1.1 200"}
#define HELLO {SAY_HALF_HELLO}, {SAY_REST_OF_HELLO}

static const struct script {
    const char *domain;
    size_t rarity; /* it is played in one round of this many */
    struct step steps[MOST_STEPS];
    bool may_count_twice; /* as allowed, for our handshake with the host, and then as refused */
} scripts[] = {
    {"tls.test", 1, {OPEN(443), ESTABLISHED, HELLO, {HEAR_HELLO}, {SAY, "data"}, {HEAR, "data"}}},
    {"cut.test", 1, {OPEN(22), ESTABLISHED, {SAY, "data"}, {HEAR, "data"}, {SAY, "!"}, {HEAR_END}}},
    {"http.test", 1, {GET("/"), {HEAR, ORIGIN_ANSWER}, GET("/!"), {HEAR_END}}},
    {"cut-http.test", 1, {GET("/!"), {HEAR, "HTTP/1.1 502"}}},
    {"down.test", 1, {OPEN(443), {HEAR, "HTTP/1.1 502"}}},
    {"unlisted.test", 1, {OPEN(443), {HEAR, "HTTP/1.1 403"}}},
    {"garbage.test", 1, {OPEN(443), ESTABLISHED, {SAY, "garbage"}, {HEAR, "HTTP/1.1 403"}}},
    {"http.deepseek.com", 1, {GET("/"), {HEAR, "HTTP/1.1 403"}}},
    {"tls.deepseek.com", 32, {OPEN(443), ESTABLISHED, HELLO, {HEAR, "\x16"}}},
    {"inspected.test", 32, {OPEN(443), ESTABLISHED, HELLO, {HEAR, "\x16"}}, true},
};
/* clang-format on */

static const char rules[] = "  - {host: .tls.test, to: 127.0.0.1:443}\n"
                            "  - {host: .cut.test:22, to: 127.0.0.1:443}\n"
                            "  - {host: .http.test, to: 127.0.0.1:443}\n"
                            "  - {host: .cut-http.test, to: 127.0.0.1:443}\n"
                            "  - {host: .down.test, to: 127.0.0.1:444}\n"
                            "  - {host: .garbage.test, to: 127.0.0.1:443}\n"
                            "  - {host: .inspected.test, to: 127.0.0.1:443, methods: [GET]}\n";

/* Plays the first `length` steps of a script and resets; or all of them, and closes. It has a host of its
 * own, so that the log can be held to its count. */
struct client {
    const struct script *script;
    size_t length;
    char *host;
    struct text hello;
    int fd;
    uint64_t named; /* how often it has named its host */
};

static size_t cast_clients(struct client *clients)
{
    size_t count = 0;

    for (const struct script *script = scripts; script < scripts + COUNT_OF(scripts); script++) {
        for (size_t length = 0; length <= 1 || script->steps[length - 2].kind != END; length++) {
            char *host = format_string("s%zu.%s", length, script->domain);

            clients[count++] = (struct client){script, length, host, client_hello(host)};
        }
    }
    return count;
}

static void say(const struct client *client, struct cursor words)
{
    struct text text = {0};

    for (struct cursor before; cursor_take_until(&words, "@", &before); text_add(&text, client->host))
        text_add_bytes(&text, before);
    text_add_bytes(&text, words);
    send_bytes(client->fd, text_cursor(&text));
    text_free(&text);
}

static void play_step(const struct client *client, struct step step)
{
    struct cursor rest = text_cursor(&client->hello), half = cursor_take_at_most(&rest, rest.size / 2);
    char room[4096];

    if (step.kind == SAY) {
        say(client, cursor_of(step.text));
    } else if (step.kind == SAY_HALF_HELLO || step.kind == SAY_REST_OF_HELLO) {
        send_bytes(client->fd, step.kind == SAY_HALF_HELLO ? half : rest);
    } else if (step.kind == HEAR_HELLO) {
        expect_bytes(client->fd, client->hello.size);
    } else if (step.kind != END) {
        ssize_t size = read(client->fd, room, sizeof room);
        struct cursor heard = {room, size > 0 ? (size_t)size : 0};

        require(step.kind == HEAR ? cursor_starts_with(heard, step.text)
                                  : size == 0 || (size < 0 && errno != EAGAIN),
                client->host);
    }
}

/* All clients of a round take each step together. Returns how many there were. */
static size_t play_round(const struct target *proxy, struct client *clients, size_t count, size_t round)
{
    const struct target bare = {proxy->port, .routes_by_sni = true};
    size_t played = 0;

    for (size_t at = 0; at <= MOST_STEPS; at++) {
        for (struct client *client = clients; client < clients + count; client++) {
            if (round % client->script->rarity || at > client->length)
                continue;
            if (at == 0) {
                client->fd = tunnel_request(&bare, NULL);
                client->named += client->length >= 2;
                played++;
            }
            if (at < client->length)
                play_step(client, client->script->steps[at]);
            else if (at && client->script->steps[at - 1].kind == END)
                close(client->fd);
            else
                reset_connection(client->fd);
        }
    }
    return played;
}

static void check_log(const struct client *clients, size_t count)
{
    struct tally tally = {0};
    struct error error;
    uint64_t named = 0;

    require(tally_read(&tally, SUBJECT_LOG, &error), error.text);
    require(tally.is_sealed && !tally.lost, "the log is not sealed, or has lost records");
    for (const struct client *client = clients; client < clients + count; client++) {
        uint64_t logged = 0;

        for (size_t i = 0; i < tally.row_count; i++)
            logged += strcmp(tally.rows[i]->host, client->host) == 0 ? tally.rows[i]->attempts : 0;
        if (logged < client->named || logged > client->named * (1 + client->script->may_count_twice))
            give_up(format_string("%s was named %" PRIu64 " times, and logged %" PRIu64, client->host,
                                  client->named, logged));
        named += client->named;
    }
    print_figure("hosts_named_and_logged", (double)named);
    tally_free(&tally);
}

void trial_churn(size_t divisor)
{
    static struct client clients[MOST_CLIENTS];
    struct target proxy = subject_start(rules, 0);
    size_t count = cast_clients(clients), played = 0, round = 0, descriptors = subject_descriptors(&proxy);
    double early_memory = 0;

    origin_start();
    for (size_t checkpoint = 1; checkpoint <= CHECKPOINTS; checkpoint++) {
        while (played < CONNECTIONS / divisor * checkpoint / CHECKPOINTS)
            played += play_round(&proxy, clients, count, round++);
        subject_await_descriptors(&proxy, descriptors);
        if (checkpoint == 1)
            early_memory = meter_memory(proxy.process, "VmRSS:");
    }
    print_figure("connections", (double)played);
    print_figure("descriptors_before_and_after", (double)descriptors);
    print_figure("resident_after_a_tenth_kib", early_memory);
    print_figure("resident_at_the_end_kib", meter_memory(proxy.process, "VmRSS:"));
    subject_stop(&proxy);
    check_log(clients, count);
}
