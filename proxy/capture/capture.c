#include "proxy/capture/capture.h"

#include <string.h>

#include "lib/base/memory.h"
#include "lib/policy/pattern.h"
#include "proxy/connection/connection.h"

/* An address with only the web's ports goes to another name in time. One with more is kept for good: a client
 * may remember it, and nothing else tells us which host that client means. */
enum { RECYCLED_ADDRESSES = 16, KEPT_ADDRESSES = 256, RULE_LISTENER_LIMIT = 1024 };
enum { PORT_HTTP = 80, PORT_HTTPS = 443 };

struct loan {
    char *name;
    uint64_t last_asked;
    bool is_kept;
};

struct place {
    struct address address;
    uint16_t port;
};

struct capture_listener {
    struct capture *capture;
    struct endpoint target; /* port 0 where the client names it */
};

struct capture {
    struct server *server;
    struct provenance from;
    struct netns_helper *helper;
    uint16_t *ports; /* those that allow rules name, but for the web's */
    size_t port_count;
    struct loan loans[RECYCLED_ADDRESSES + KEPT_ADDRESSES];
    size_t loan_count, kept_count, rule_listener_count;
    uint64_t question_count;
    struct table listeners; /* by place; those of --forward by descriptor */
};

struct capture *capture_create(struct server *server, struct provenance from)
{
    struct capture *capture = allocate(sizeof *capture);

    capture->server = server;
    capture->from = from;
    return capture;
}

/* From 198.18.0.0/15, which no real host has. */
static struct address address_of(size_t loan)
{
    return (struct address){{[10] = 0xff, 0xff, 198, 18, (uint8_t)(loan / 254), (uint8_t)(loan % 254 + 1)}};
}

static struct cursor key_of(const struct place *place)
{
    return (struct cursor){(const char *)place, sizeof *place};
}

bool capture_listens(const struct capture *capture, const struct address *address, uint16_t port)
{
    return table_get(&capture->listeners, key_of(&(struct place){*address, port})) != NULL;
}

static void on_client(void *owner, int client)
{
    const struct capture_listener *listener = owner;
    struct capture *capture = listener->capture;
    struct provenance from = netns_helper_identify(capture->helper, client, capture->from);

    if (listener->target.port)
        connection_start_to(capture->server, client, &listener->target, from);
    else
        connection_start_from(capture->server, client, ROLE_CAPTURE, from);
}

static void serve(struct capture *capture, int fd, struct cursor key, struct endpoint target)
{
    struct capture_listener *listener = allocate(sizeof *listener);

    *listener = (struct capture_listener){capture, target};
    table_put(&capture->listeners, key, listener);
    listener_start_service(capture->server, fd, on_client, listener);
}

bool capture_forward(struct capture *capture, int fd, struct cursor target)
{
    struct endpoint endpoint;

    if (!endpoint_parse(target, 0, &endpoint, NULL))
        return false;
    serve(capture, fd, (struct cursor){(const char *)&fd, sizeof fd}, endpoint);
    return true;
}

/* Fails where a server of the box's own has the port. */
static bool open_listener(struct capture *capture, struct place place, struct endpoint target)
{
    int fd = capture->helper && !capture_listens(capture, &place.address, place.port)
        ? netns_helper_listen(capture->helper, &place.address, place.port)
        : -1;

    if (fd >= 0)
        serve(capture, fd, key_of(&place), target);
    return fd >= 0;
}

static bool listen_if_allowed(struct capture *capture, struct address address, struct endpoint target)
{
    if (capture->rule_listener_count == RULE_LISTENER_LIMIT
        || policy_decide(capture->server->policy, &target.host, target.port).verdict != VERDICT_ALLOW
        || !open_listener(capture, (struct place){address, target.port}, target))
        return false;
    capture->rule_listener_count++;
    return true;
}

static void listen_for_loan(struct capture *capture, size_t index)
{
    struct loan *loan = &capture->loans[index];
    struct address address = address_of(index);
    struct host host;

    open_listener(capture, (struct place){address, PORT_HTTPS}, (struct endpoint){0});
    open_listener(capture, (struct place){address, PORT_HTTP}, (struct endpoint){0});
    if (!host_parse(cursor_of(loan->name), &host, NULL)
        || (!loan->is_kept && capture->kept_count == KEPT_ADDRESSES))
        return;
    for (size_t i = 0; i < capture->port_count; i++) {
        if (listen_if_allowed(capture, address, (struct endpoint){host, capture->ports[i]})) {
            capture->kept_count += !loan->is_kept;
            loan->is_kept = true;
        }
    }
}

/* The name's own loan, else a new one, else the one that has gone unasked for longest. */
static size_t choose_loan(struct capture *capture, const char *name)
{
    size_t oldest = SIZE_MAX;

    for (size_t i = 0; i < capture->loan_count; i++) {
        const struct loan *loan = &capture->loans[i];

        if (strcmp(loan->name, name) == 0)
            return i;
        if (!loan->is_kept && (oldest == SIZE_MAX || loan->last_asked < capture->loans[oldest].last_asked))
            oldest = i;
    }
    return capture->loan_count - capture->kept_count < RECYCLED_ADDRESSES ? capture->loan_count++ : oldest;
}

struct address capture_lend(struct capture *capture, const char *name)
{
    size_t index = choose_loan(capture, name);
    struct loan *loan = &capture->loans[index];

    free(loan->name);
    loan->name = copy_string(name);
    loan->last_asked = ++capture->question_count;
    listen_for_loan(capture, index);
    return address_of(index);
}

const char *capture_name(const struct capture *capture, const struct address *address)
{
    for (size_t i = 0; i < capture->loan_count; i++) {
        struct address lent = address_of(i);

        if (address_equals(&lent, address))
            return capture->loans[i].name;
    }
    return NULL;
}

static void list_ports(struct capture *capture)
{
    bool *is_listed = allocate(UINT16_MAX + 1);
    const struct rule *rule;

    is_listed[0] = is_listed[PORT_HTTP] = is_listed[PORT_HTTPS] = true;
    free(capture->ports);
    capture->ports = NULL;
    capture->port_count = 0;
    for (size_t i = 0; (rule = policy_rule(capture->server->policy, i)); i++) {
        if (rule->verdict != VERDICT_ALLOW || is_listed[rule->port])
            continue;
        is_listed[rule->port] = true;
        capture->ports = grow_array(capture->ports, capture->port_count, sizeof *capture->ports);
        capture->ports[capture->port_count++] = rule->port;
    }
    free(is_listed);
}

/* Loopback has listeners of its own, and the addresses that we lend are not the box's to name. */
static void listen_for_rule(struct capture *capture, const struct rule *rule)
{
    struct pattern pattern;
    struct address_range lent = {address_of(0), 112};

    lent.first.bytes[15] = 0;
    if (rule->verdict != VERDICT_ALLOW || !(byte_is_digit(*rule->text) || *rule->text == '[')
        || !pattern_parse(cursor_of(rule->text), &pattern, NULL) || !pattern.host.is_address
        || host_is_loopback(&pattern.host) || address_range_holds(&lent, &pattern.host.address))
        return;
    listen_if_allowed(capture, pattern.host.address,
                      (struct endpoint){pattern.host, rule->port ? rule->port : PORT_HTTPS});
    if (!rule->port)
        listen_if_allowed(capture, pattern.host.address, (struct endpoint){pattern.host, PORT_HTTP});
}

void capture_follow_rules(struct capture *capture, struct netns_helper *helper)
{
    const struct rule *rule;

    capture->helper = helper;
    list_ports(capture);
    for (size_t i = 0; i < capture->loan_count; i++)
        listen_for_loan(capture, i);
    /* A long list of addresses leaves half of the room to names. */
    for (size_t i = 0; capture->rule_listener_count < RULE_LISTENER_LIMIT / 2
         && (rule = policy_rule(capture->server->policy, i));
         i++)
        listen_for_rule(capture, rule);
}

void capture_free(struct capture *capture)
{
    for (size_t i = 0; i < capture->loan_count; i++)
        free(capture->loans[i].name);
    table_free(&capture->listeners, free);
    free(capture->ports);
    free(capture);
}
