#include "lib/net/system_lookup.h"

#include <netdb.h>
#include <pthread.h>
#include <stdatomic.h>
#include <unistd.h>

#include "lib/base/memory.h"

enum { THREAD_LIMIT = 16, LIFETIME_SECONDS = 5 };

/* Shared by the thread and the loop, and freed by whichever lets go last. */
struct system_lookup {
    atomic_int holders;
    char *name;
    struct resolution resolution;
    int signal[2]; /* the thread closes its end when it is done */
    struct event *done;
    resolution_callback *on_answer;
    void *owner;
};

static atomic_int thread_count;

static void let_go(struct system_lookup *lookup)
{
    if (atomic_fetch_sub(&lookup->holders, 1) > 1)
        return;
    strings_free(&lookup->resolution.aliases);
    free(lookup->name);
    free(lookup);
}

static void *look_up(void *argument)
{
    static const struct addrinfo hints = {.ai_flags = AI_CANONNAME, .ai_socktype = SOCK_STREAM};
    struct system_lookup *lookup = argument;
    struct resolution *resolution = &lookup->resolution;
    struct addrinfo *found = NULL;
    int signal = lookup->signal[1];

    if (getaddrinfo(lookup->name, NULL, &hints, &found) == 0) {
        for (const struct addrinfo *node = found; node; node = node->ai_next) {
            resolution_add(resolution, node->ai_addr);
            if (node->ai_canonname)
                strings_add(&resolution->aliases, node->ai_canonname);
        }
        freeaddrinfo(found);
    }
    resolution->lifetime_seconds = LIFETIME_SECONDS;
    resolution->failure = resolution->addresses.count ? NULL : "Domain name not found";
    let_go(lookup);
    atomic_fetch_sub(&thread_count, 1);
    close(signal);
    return NULL;
}

static void on_done(evutil_socket_t fd, short what, void *owner)
{
    struct system_lookup *lookup = owner;

    if (atomic_load(&lookup->holders) > 1)
        return;

    struct resolution resolution = lookup->resolution;
    resolution_callback *on_answer = lookup->on_answer;
    owner = lookup->owner;
    lookup->resolution.aliases = (struct strings){0};
    system_lookup_cancel(lookup);
    on_answer(owner, &resolution);
}

struct system_lookup *system_lookup_start(struct event_base *loop, const char *name,
                                          resolution_callback *on_answer, void *owner)
{
    int signal[2];
    pthread_t thread;

    if (atomic_load(&thread_count) >= THREAD_LIMIT || pipe(signal) != 0)
        return NULL;

    struct system_lookup *lookup = allocate(sizeof *lookup);
    *lookup =
        (struct system_lookup){.holders = 2,
                               .name = copy_string(name),
                               .signal = {signal[0], signal[1]},
                               .done = event_new(loop, signal[0], EV_READ | EV_PERSIST, on_done, lookup),
                               .on_answer = on_answer,
                               .owner = owner};
    if (pthread_create(&thread, NULL, look_up, lookup) != 0) {
        close(signal[1]);
        lookup->holders = 1;
        system_lookup_cancel(lookup);
        return NULL;
    }
    atomic_fetch_add(&thread_count, 1);
    pthread_detach(thread);
    event_add(lookup->done, NULL);
    return lookup;
}

void system_lookup_cancel(struct system_lookup *lookup)
{
    event_free(lookup->done);
    close(lookup->signal[0]);
    let_go(lookup);
}
