#include <poll.h>
#include <pthread.h>
#include <stdatomic.h>
#include <sys/socket.h>
#include <unistd.h>

#include "../load/meter.h"
#include "lib/base/memory.h"
#include "subject.h"
#include "trials.h"

enum {
    TUNNELS = 5000,
    RULES = 100000,
    STALLED_CLIENTS = 2000,
    HANDSHAKES = 2000,
    HANDSHAKES_AT_ONCE = 100,
    RELOADS = 10,
    QUIET_MICROSECONDS = 2000 * 1000,
    EVENT_GAP_MICROSECONDS = 1000,
};

struct tunnel {
    int client, origin;
};

struct fixtures {
    size_t divisor;
    struct target proxy;
    int listener;
    struct tunnel live;
    int *stalled;
};

/* When it was sent, by the clock and by the CPU time of the proxy's loop. The second is blind to other load.
 */
struct stamp {
    double time, loop_cpu;
};

/* The live stream during one disturbance. */
struct watch {
    struct tunnel live;
    atomic_bool is_over;
    double *delays, *cpu_delays;
    size_t count;
};

static struct tunnel open_tunnel(const struct fixtures *fixtures, struct cursor hello)
{
    struct tunnel tunnel = {tunnel_request(&fixtures->proxy, ORIGIN_HOST), origin_accept(fixtures->listener)};

    tunnel_await(&fixtures->proxy, tunnel.client);
    send_bytes(tunnel.client, hello);
    expect_bytes(tunnel.origin, hello.size);
    return tunnel;
}

static void take_event(struct watch *watch)
{
    struct stamp event;

    require(recv(watch->live.client, &event, sizeof event, MSG_WAITALL) == sizeof event,
            "the live stream was cut");
    watch->delays = grow_array(watch->delays, watch->count, sizeof *watch->delays);
    watch->cpu_delays = grow_array(watch->cpu_delays, watch->count, sizeof *watch->cpu_delays);
    watch->delays[watch->count] = meter_now() - event.time;
    watch->cpu_delays[watch->count++] = subject_loop_cpu() - event.loop_cpu;
}

/* Events are sent on time whether or not the last has arrived, so a pause counts against each that it holds
 * up. */
static void *stream_events(void *argument)
{
    struct watch *watch = argument;
    struct pollfd arrival = {watch->live.client, POLLIN};
    double due = 0;

    for (size_t sent = 0; !sent || !watch->is_over || watch->count < sent;) {
        double now = meter_now();

        if (now >= due) {
            struct stamp event = {now, subject_loop_cpu()};

            due = now + EVENT_GAP_MICROSECONDS;
            if (!sent || !watch->is_over) {
                send_bytes(watch->live.origin, (struct cursor){(const char *)&event, sizeof event});
                sent++;
            }
        }
        if (ppoll(&arrival, 1, &(struct timespec){0, (long)((due - now) * 1000)}, NULL) > 0)
            take_event(watch);
    }
    return NULL;
}

static void be_quiet(struct fixtures *fixtures)
{
    usleep(QUIET_MICROSECONDS / fixtures->divisor);
}

/* Half of them stall in the head, and half in the hello. They stay until the end. */
static void stall_clients(struct fixtures *fixtures)
{
    for (size_t i = 0; i < STALLED_CLIENTS / fixtures->divisor; i++) {
        int fd = fixtures->stalled[i] = i % 2
            ? tunnel_request(&fixtures->proxy, "api.deepseek.com")
            : tunnel_request(&(struct target){fixtures->proxy.port, .routes_by_sni = true}, NULL);

        if (i % 2)
            tunnel_await(&fixtures->proxy, fd);
        send_bytes(fd, cursor_of(i % 2 ? "\x16\x03\x01" : "CONNECT " ORIGIN_HOST));
    }
}

static void reload(struct fixtures *fixtures)
{
    for (size_t i = 0; i < 1 + (RELOADS - 1) / fixtures->divisor; i++)
        subject_reload(&fixtures->proxy);
}

/* Each name is new, so each needs a certificate. A client leaves once the proxy has done its costly first
 * step. */
static void flood_trap(struct fixtures *fixtures)
{
    static size_t serial;
    size_t at_once = 1 + (HANDSHAKES_AT_ONCE - 1) / fixtures->divisor;
    int clients[HANDSHAKES_AT_ONCE];

    for (size_t done = 0; done < HANDSHAKES / fixtures->divisor; done += at_once) {
        for (size_t i = 0; i < at_once; i++) {
            char *host = format_string("h%zu.deepseek.com", serial++);
            struct text hello = client_hello(host);

            clients[i] = tunnel_request(&fixtures->proxy, host);
            tunnel_await(&fixtures->proxy, clients[i]);
            send_bytes(clients[i], text_cursor(&hello));
            text_free(&hello);
            free(host);
        }
        for (size_t i = 0; i < at_once; i++) {
            char type = 0;

            require(read(clients[i], &type, 1) == 1 && type == 0x16, "the trap did not answer a hello");
            close(clients[i]);
        }
    }
}

static void *reload_aside(void *fixtures)
{
    reload(fixtures);
    return NULL;
}

static void reload_in_flood(struct fixtures *fixtures)
{
    pthread_t thread;

    require(pthread_create(&thread, NULL, reload_aside, fixtures) == 0, "cannot start a thread");
    flood_trap(fixtures);
    pthread_join(thread, NULL);
}

static void print_of(const char *disturbance, const char *figure, double microseconds)
{
    char *name = format_string("%s_%s_ms", disturbance, figure);

    print_figure(name, microseconds / 1000);
    free(name);
}

static void watch_through(struct fixtures *fixtures, const char *name, void (*disturb)(struct fixtures *))
{
    struct watch watch = {fixtures->live};
    pthread_t thread;

    require(pthread_create(&thread, NULL, stream_events, &watch) == 0, "cannot start a thread");
    disturb(fixtures);
    watch.is_over = true;
    pthread_join(thread, NULL);
    print_of(name, "p99", percentile(watch.delays, watch.count, 99));
    print_of(name, "longest", percentile(watch.delays, watch.count, 100));
    print_of(name, "p99_cpu", percentile(watch.cpu_delays, watch.count, 99));
    print_of(name, "longest_cpu", percentile(watch.cpu_delays, watch.count, 100));
    free(watch.cpu_delays);
    free(watch.delays);
}

void trial_steadiness(size_t divisor)
{
    struct fixtures fixtures = {divisor, subject_start("  - " ORIGIN_HOST "\n", RULES / divisor),
                                origin_listen(), .stalled = allocate(STALLED_CLIENTS * sizeof(int))};
    struct text hello = client_hello(ORIGIN_HOST);
    struct tunnel *tunnels = allocate(TUNNELS * sizeof *tunnels);

    fixtures.live = open_tunnel(&fixtures, text_cursor(&hello));
    for (size_t i = 0; i < TUNNELS / divisor; i++)
        tunnels[i] = open_tunnel(&fixtures, text_cursor(&hello));
    watch_through(&fixtures, "quiet", be_quiet);
    watch_through(&fixtures, "stalls", stall_clients);
    watch_through(&fixtures, "reloads", reload);
    watch_through(&fixtures, "flood", flood_trap);
    watch_through(&fixtures, "all", reload_in_flood);
    for (size_t i = 0; i < TUNNELS / divisor; i++) {
        send_bytes(tunnels[i].client, cursor_of("."));
        expect_bytes(tunnels[i].origin, 1);
    }
    print_figure("tunnels_still_open", (double)(size_t)(TUNNELS / divisor));
    print_figure("resident_mib", meter_memory(fixtures.proxy.process, "VmRSS:") / 1024);
    subject_stop(&fixtures.proxy);
    text_free(&hello);
    free(tunnels);
    free(fixtures.stalled);
}
