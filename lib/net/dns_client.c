#include "lib/net/dns_client.h"

#include <limits.h>
#include <sys/select.h>

#define CARES_NO_DEPRECATED /* The replacements are newer than Debian's c-ares. */
#include <ares.h>

#include "lib/base/clock.h"
#include "lib/base/memory.h"
#include "lib/base/table.h"
#include "lib/base/text.h"

enum { TRY_MS = 2000, TRIES = 3, SETTINGS_LIFETIME_MS = 5000 };

/* c-ares looks through all questions at every turn, and spins for ever once their 65,536 ids are taken. */
enum { UNDER_WAY_LIMIT = 2048 };

struct dns_client {
    struct event_base *loop;
    struct text servers;
    ares_channel channel; /* made on demand */
    uint64_t opened_ms;
    size_t under_way;
    struct table watchers; /* descriptor -> event */
    struct event *timer;
};

struct question {
    struct dns_client *client;
    resolution_callback *on_answer;
    void *owner;
};

static void set_timer(struct dns_client *client)
{
    struct timeval wait;

    if (ares_timeout(client->channel, NULL, &wait))
        event_add(client->timer, &wait);
    else
        event_del(client->timer);
}

static void on_event(evutil_socket_t fd, short what, void *owner)
{
    struct dns_client *client = owner;

    ares_process_fd(client->channel, what & EV_READ ? fd : ARES_SOCKET_BAD,
                    what & EV_WRITE ? fd : ARES_SOCKET_BAD);
    set_timer(client);
}

static void on_socket_state(void *owner, ares_socket_t fd, int wants_read, int wants_write)
{
    struct dns_client *client = owner;
    struct cursor key = {(const char *)&fd, sizeof fd};
    struct event *watcher = table_remove(&client->watchers, key);
    short wanted = (short)((wants_read ? EV_READ : 0) | (wants_write ? EV_WRITE : 0));

    if (watcher)
        event_free(watcher);
    if (wanted) {
        watcher = event_new(client->loop, fd, (short)(wanted | EV_PERSIST), on_event, client);
        event_add(watcher, NULL);
        table_put(&client->watchers, key, watcher);
    }
}

static void close_channel(struct dns_client *client)
{
    if (client->channel)
        ares_destroy(client->channel);
    client->channel = NULL;
    event_del(client->timer);
}

/* An idle channel is soon replaced, since a laptop's DNS servers change with its network. */
static int open_channel(struct dns_client *client)
{
    struct ares_options options = {.flags = ARES_FLAG_NOSEARCH | ARES_FLAG_NOALIASES,
                                   .timeout = TRY_MS,
                                   .tries = TRIES,
                                   .sock_state_cb = on_socket_state,
                                   .sock_state_cb_data = client};
    int given =
        ARES_OPT_FLAGS | ARES_OPT_TIMEOUTMS | ARES_OPT_TRIES | ARES_OPT_DOMAINS | ARES_OPT_SOCK_STATE_CB;

    if (client->channel && (client->under_way || clock_ms() - client->opened_ms < SETTINGS_LIFETIME_MS))
        return ARES_SUCCESS;
    close_channel(client);
    client->opened_ms = clock_ms();

    int status = ares_init_options(&client->channel, &options, given);
    if (status == ARES_SUCCESS && client->servers.size)
        status = ares_set_servers_ports_csv(client->channel, text_string(&client->servers));
    if (status != ARES_SUCCESS)
        close_channel(client);
    return status;
}

static void shorten_lifetime(struct resolution *resolution, int seconds)
{
    if (seconds < (int)resolution->lifetime_seconds)
        resolution->lifetime_seconds = seconds > 0 ? seconds : 0;
}

static void on_result(void *owner, int status, int timeouts, struct ares_addrinfo *found)
{
    struct question question = *(struct question *)owner;
    struct resolution resolution = {.lifetime_seconds = INT_MAX};

    free(owner);
    question.client->under_way--;
    if (found) {
        for (const struct ares_addrinfo_node *node = found->nodes; node; node = node->ai_next) {
            resolution_add(&resolution, node->ai_addr);
            shorten_lifetime(&resolution, node->ai_ttl);
        }
        for (const struct ares_addrinfo_cname *alias = found->cnames; alias; alias = alias->next) {
            if (alias->name)
                strings_add(&resolution.aliases, alias->name);
            shorten_lifetime(&resolution, alias->ttl);
        }
        ares_freeaddrinfo(found);
    }
    if (resolution.addresses.count == 0)
        resolution.failure = ares_strerror(status == ARES_SUCCESS ? ARES_ENODATA : status);
    question.on_answer(question.owner, &resolution);
}

struct dns_client *dns_client_create(struct event_base *loop, const struct endpoint *servers,
                                     size_t server_count)
{
    struct dns_client *client = allocate(sizeof *client);
    char server[ENDPOINT_TEXT_SIZE];

    client->loop = loop;
    client->timer = evtimer_new(loop, on_event, client);
    for (size_t i = 0; i < server_count; i++)
        text_printf(&client->servers, "%s%s", i ? "," : "", endpoint_format(&servers[i], server));
    return client;
}

void dns_client_ask(struct dns_client *client, const char *name, resolution_callback *on_answer, void *owner)
{
    static const struct ares_addrinfo_hints hints = {.ai_flags = ARES_AI_NOSORT, .ai_socktype = SOCK_STREAM};

    if (client->under_way >= UNDER_WAY_LIMIT) {
        on_answer(owner,
                  &(struct resolution){.failure = "too many other names are waiting for the name server"});
        return;
    }

    struct question *question = allocate(sizeof *question);
    int status = open_channel(client);

    *question = (struct question){client, on_answer, owner};
    client->under_way++;
    if (status != ARES_SUCCESS) {
        on_result(question, status, 0, NULL);
        return;
    }
    ares_getaddrinfo(client->channel, name, NULL, &hints, on_result, question);
    set_timer(client);
}

void dns_client_free(struct dns_client *client)
{
    close_channel(client);
    event_free(client->timer);
    table_free(&client->watchers, NULL);
    text_free(&client->servers);
    free(client);
}
