/* One HTTPS request for each load. The origin is a child process. */
#include <signal.h>
#include <stdio.h>
#include <string.h>
#include <sys/wait.h>
#include <unistd.h>

#include "certs/tls.h"
#include "lib/base/file.h"
#include "lib/base/memory.h"
#include "loads.h"
#include "meter.h"

enum { EVENTS = 1000, EVENT_GAP_MICROSECONDS = 1000, BURST = 100, MOST_BURSTS = 100 };
#define BODY_BYTES 200000000
#define TEXT_OF(number) #number
#define LENGTH_HEADER(size) "Content-Length: " TEXT_OF(size) "\r\n\r\n"
#define HOST_HEADER "Host: " ORIGIN_HOST "\r\n"

static int peer; /* each process has one connection */

static ssize_t receive_from_peer(void *unused, void *bytes, size_t size)
{
    ssize_t got = read(peer, bytes, size);

    return got < 0 ? TLS_FAILED : got;
}

static ssize_t send_to_peer(void *unused, const void *bytes, size_t size)
{
    send_bytes(peer, (struct cursor){bytes, size});
    return (ssize_t)size;
}

static const struct tls_transport transport = {receive_from_peer, send_to_peer};

static void write_all(struct tls *tls, const char *bytes, size_t size)
{
    for (ssize_t sent; size > 0; bytes += sent, size -= (size_t)sent)
        require((sent = tls_write(tls, bytes, size)) > 0, "cannot send over TLS");
}

static void write_string(struct tls *tls, const char *string)
{
    write_all(tls, string, strlen(string));
}

/* Reads up to and including the next blank line, and no further. */
static const char *read_paragraph(struct tls *tls)
{
    static char paragraph[4096];
    size_t size = 0;

    do {
        require(size < sizeof paragraph - 1 && tls_read(tls, paragraph + size, 1) == 1,
                "a message is cut off");
        paragraph[++size] = '\0';
    } while (size < 4 || strcmp(paragraph + size - 4, "\r\n\r\n") != 0);
    return paragraph;
}

static void expect_success(struct tls *tls)
{
    const char *head = read_paragraph(tls);

    require(strncmp(head, "HTTP/1.1 200", strlen("HTTP/1.1 200")) == 0, head);
}

static struct authority *origin_authority(void)
{
    struct error error;
    struct authority *authority = authority_open("./origin-authority", &error);

    require(authority, error.text);
    return authority;
}

void print_origin_authority(const struct target *target)
{
    fputs(authority_certificate(origin_authority()), stdout);
}

static void start_origin(void (*respond)(struct tls *))
{
    int listener = origin_listen();
    struct error error;

    if (fork() != 0)
        return;
    peer = origin_accept(listener);
    struct tls *tls = tls_accept(origin_authority(), ORIGIN_HOST, false, transport, &error);
    require(tls && tls_handshake(tls) == 0, "the origin's handshake failed");
    read_paragraph(tls);
    respond(tls);
    _exit(0);
}

static struct tls *send_request(const struct target *target, const char *head)
{
    struct text trusted = {0};
    struct error error;

    require(file_read("trusted.pem", 1 << 16, &trusted, &error), error.text);
    struct tls_roots *roots = tls_roots_create(text_string(&trusted), &error);
    require(roots, error.text);
    peer = tunnel_request(target, ORIGIN_HOST);
    tunnel_await(target, peer);
    struct tls *tls = tls_connect(roots, ORIGIN_HOST, transport, &error);
    require(tls && tls_handshake(tls) == 0, "the client's handshake failed");
    write_string(tls, head);
    text_free(&trusted);
    return tls;
}

/* Each event holds the time at which it was sent. */
static void send_events(struct tls *tls)
{
    write_string(tls,
                 "HTTP/1.1 200 OK\r\nContent-Type: text/event-stream\r\nTransfer-Encoding: chunked\r\n\r\n");
    for (size_t i = 0; i < EVENTS; i++) {
        char chunk[64];

        usleep(EVENT_GAP_MICROSECONDS);
        snprintf(chunk, sizeof chunk, "20\r\ndata: %22.1f\r\n\r\n\r\n", meter_now());
        write_string(tls, chunk);
    }
    write_string(tls, "0\r\n\r\n");
}

static struct tls *request_events(const struct target *target)
{
    start_origin(send_events);
    struct tls *tls = send_request(target, "GET /events HTTP/1.1\r\n" HOST_HEADER "\r\n");
    expect_success(tls);
    return tls;
}

static void time_events(struct tls *tls, const char *median_name, const char *tail_name)
{
    static double delays[EVENTS];

    for (size_t count = 0; count < EVENTS;) {
        const char *data = strstr(read_paragraph(tls), "data: ");

        if (data)
            delays[count++] = meter_now() - strtod(data + strlen("data: "), NULL);
    }
    print_figure(median_name, percentile(delays, EVENTS, 50));
    print_figure(tail_name, percentile(delays, EVENTS, 99));
}

void load_events(const struct target *target)
{
    time_events(request_events(target), "event_median", "event_99");
    print_figure("event_peak", meter_memory(target->process, "VmHWM:") / 1024);
    wait(NULL);
}

/* Each name is new and trapped, so the proxy must make a certificate as well as answer the hello. */
static void send_burst(const struct target *target, size_t round)
{
    int clients[BURST];

    for (size_t i = 0; i < BURST; i++) {
        char *host = format_string("%zu-%zu.burst.test", round, i);
        struct text hello = client_hello(host);

        clients[i] = tunnel_request(target, host);
        send_bytes(clients[i], text_cursor(&hello));
        text_free(&hello);
        free(host);
    }
    for (size_t i = 0; i < BURST; i++) {
        expect_bytes(clients[i], 300); /* more than the answer to CONNECT, less than a certificate */
        close(clients[i]);
    }
}

void load_handshakes(const struct target *target)
{
    double cpu = meter_cpu(target->process);

    send_burst(target, MOST_BURSTS);
    print_figure("handshake_cpu", (meter_cpu(target->process) - cpu) / BURST);
}

void load_events_in_burst(const struct target *target)
{
    struct tls *tls = request_events(target);
    pid_t burster = fork();
    int status;

    require(burster >= 0, "cannot fork");
    if (burster == 0) {
        for (size_t round = 0; round < MOST_BURSTS; round++)
            send_burst(target, round);
        _exit(0);
    }
    time_events(tls, "burst_median", "burst_99");
    kill(burster, SIGTERM);
    require(waitpid(burster, &status, 0) == burster && WIFSIGNALED(status), "the burst ended early");
    wait(NULL);
}

static char block[16000];

static void write_body(struct tls *tls)
{
    for (size_t sent = 0; sent < BODY_BYTES; sent += sizeof block)
        write_all(tls, block, sizeof block);
}

static void read_body(struct tls *tls)
{
    for (ssize_t left = BODY_BYTES, got; left > 0; left -= got)
        require((got = tls_read(tls, block, sizeof block)) > 0, "a body is cut off");
}

static void send_download(struct tls *tls)
{
    write_string(tls, "HTTP/1.1 200 OK\r\n" LENGTH_HEADER(BODY_BYTES));
    write_body(tls);
}

static void take_upload(struct tls *tls)
{
    read_body(tls);
    write_string(tls, "HTTP/1.1 200 OK\r\n" LENGTH_HEADER(0));
}

void load_download(const struct target *target)
{
    start_origin(send_download);
    struct tls *tls = send_request(target, "GET /download HTTP/1.1\r\n" HOST_HEADER "\r\n");
    double cpu = meter_cpu(target->process);

    expect_success(tls);
    read_body(tls);
    print_figure("download_cpu", (meter_cpu(target->process) - cpu) / 1e3);
    wait(NULL);
}

/* The peak is that of the proxy's whole life, so run this before the bursts. */
void load_upload(const struct target *target)
{
    start_origin(take_upload);
    struct tls *tls = send_request(target, "POST /upload HTTP/1.1\r\n" HOST_HEADER LENGTH_HEADER(BODY_BYTES));
    double cpu = meter_cpu(target->process);

    write_body(tls);
    expect_success(tls);
    print_figure("upload_cpu", (meter_cpu(target->process) - cpu) / 1e3);
    print_figure("upload_peak", meter_memory(target->process, "VmHWM:") / 1024);
    wait(NULL);
}
