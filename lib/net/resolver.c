#include "lib/net/resolver.h"

#include <sys/queue.h>

#include "lib/base/clock.h"
#include "lib/base/memory.h"
#include "lib/base/table.h"
#include "lib/net/dns_client.h"
#include "lib/net/system_lookup.h"
#include "lib/net/timer.h"

enum { CACHED_NAMES = 4096, LONGEST_LIFETIME_SECONDS = 300 };

#ifdef __APPLE__
static const bool system_knows_more = true;
#else
static const bool system_knows_more = false;
#endif

struct lookup {
    LIST_ENTRY(lookup) link;
    lookup_callback *on_done;
    void *owner;
};

struct entry {
    struct resolver *resolver;
    struct host host;
    bool is_pending;
    struct system_lookup *fallback;
    struct resolution resolution;
    uint64_t expires_ms;
    LIST_HEAD(, lookup) waiting;
    struct event *delivery;
    bool is_delivering;
};

struct resolver {
    struct event_base *loop;
    struct dns_client *dns; /* NULL while it is being replaced */
    bool uses_system_servers;
    struct table entries;
    size_t next_recheck;
};

static void on_delivery(evutil_socket_t fd, short what, void *owner)
{
    struct entry *entry = owner;

    entry->is_delivering = true;
    while (!entry->is_pending && !LIST_EMPTY(&entry->waiting)) {
        struct lookup lookup = *LIST_FIRST(&entry->waiting);

        lookup_cancel(LIST_FIRST(&entry->waiting));
        lookup.on_done(lookup.owner, &entry->resolution);
    }
    entry->is_delivering = false;
}

static void on_answer(void *owner, struct resolution *resolution)
{
    struct entry *entry = owner;
    uint64_t seconds = resolution->failure ? 0 : resolution->lifetime_seconds;

    strings_free(&entry->resolution.aliases);
    entry->resolution = *resolution;
    entry->expires_ms =
        clock_ms() + 1000 * (seconds < LONGEST_LIFETIME_SECONDS ? seconds : LONGEST_LIFETIME_SECONDS);
    entry->is_pending = false;
    entry->fallback = NULL;
    timer_fire(entry->delivery);
}

static void on_dns_answer(void *owner, struct resolution *resolution)
{
    struct entry *entry = owner;
    struct resolver *resolver = entry->resolver;

    if (resolver->dns && resolution->failure && system_knows_more && resolver->uses_system_servers) {
        char *absolute_name = format_string("%s.", entry->host.name);

        entry->fallback = system_lookup_start(resolver->loop, absolute_name, on_answer, entry);
        free(absolute_name);
    }
    if (resolver->dns && !entry->fallback)
        on_answer(entry, resolution);
    else
        strings_free(&resolution->aliases);
}

static void ask(struct entry *entry)
{
    struct resolution known = {.lifetime_seconds = LONGEST_LIFETIME_SECONDS};
    struct address_list *list = &known.addresses;

    if (entry->host.is_address) {
        list->items[list->count++] = entry->host.address;
    } else if (host_is_localhost(&entry->host)) {
        address_parse(cursor_of("127.0.0.1"), &list->items[list->count++]);
        address_parse(cursor_of("::1"), &list->items[list->count++]);
    }
    entry->is_pending = true;
    if (list->count)
        on_answer(entry, &known);
    else
        dns_client_ask(entry->resolver->dns, entry->host.name, on_dns_answer, entry);
}

static void free_entry(void *value)
{
    struct entry *entry = value;

    if (entry->fallback)
        system_lookup_cancel(entry->fallback);
    strings_free(&entry->resolution.aliases);
    event_free(entry->delivery);
    free(entry);
}

static void forget_idle_entries(struct resolver *resolver)
{
    size_t count = resolver->entries.count;
    void **entries = table_values(&resolver->entries);

    for (size_t i = 0; i < count; i++) {
        struct entry *entry = entries[i];

        if (!entry->is_pending && !entry->is_delivering && LIST_EMPTY(&entry->waiting))
            free_entry(table_remove(&resolver->entries, cursor_of(entry->host.name)));
    }
    free(entries);
    resolver->next_recheck = resolver->entries.count + CACHED_NAMES;
}

static struct entry *find_entry(struct resolver *resolver, const struct host *host)
{
    struct entry *entry = table_get(&resolver->entries, cursor_of(host->name));

    if (entry)
        return entry;
    if (resolver->entries.count >= resolver->next_recheck)
        forget_idle_entries(resolver);
    entry = allocate(sizeof *entry);
    *entry = (struct entry){resolver, *host, .delivery = evtimer_new(resolver->loop, on_delivery, entry)};
    table_put(&resolver->entries, cursor_of(host->name), entry);
    return entry;
}

struct lookup *resolver_look_up(struct resolver *resolver, const struct host *host, lookup_callback *on_done,
                                void *owner)
{
    struct entry *entry = find_entry(resolver, host);
    struct lookup *lookup = allocate(sizeof *lookup);

    *lookup = (struct lookup){.on_done = on_done, .owner = owner};
    LIST_INSERT_HEAD(&entry->waiting, lookup, link);
    if (!entry->is_pending && !entry->is_delivering && clock_ms() >= entry->expires_ms)
        ask(entry);
    timer_fire(entry->delivery);
    return lookup;
}

void lookup_cancel(struct lookup *lookup)
{
    if (lookup)
        LIST_REMOVE(lookup, link);
    free(lookup);
}

static void close_dns(struct resolver *resolver)
{
    struct dns_client *dns = resolver->dns;

    resolver->dns = NULL;
    if (dns)
        dns_client_free(dns);
}

void resolver_set_servers(struct resolver *resolver, const struct endpoint *servers, size_t server_count)
{
    close_dns(resolver);
    resolver->dns = dns_client_create(resolver->loop, servers, server_count);
    resolver->uses_system_servers = server_count == 0;
    forget_idle_entries(resolver);

    void **entries = table_values(&resolver->entries);
    for (size_t i = 0; i < resolver->entries.count; i++)
        if (!((struct entry *)entries[i])->fallback)
            ask(entries[i]);
    free(entries);
}

struct resolver *resolver_create(struct event_base *loop, const struct endpoint *servers, size_t server_count)
{
    struct resolver *resolver = allocate(sizeof *resolver);

    resolver->loop = loop;
    resolver_set_servers(resolver, servers, server_count);
    return resolver;
}

void resolver_free(struct resolver *resolver)
{
    close_dns(resolver);
    table_free(&resolver->entries, free_entry);
    free(resolver);
}
