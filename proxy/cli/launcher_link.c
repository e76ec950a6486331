#include "proxy/cli/launcher_link.h"
#include "lib/policy/url.h"

#include <string.h>
#include <unistd.h>

#include "lib/base/memory.h"
#include "lib/base/random.h"
#include "lib/base/suggestion.h"
#include "lib/ipc/message.h"
#include "lib/keys/keystore.h"
#include "lib/keys/placeholders.h"
#include "proxy/capture/box_network.h"
#include "proxy/cli/approval_link.h"
#include "proxy/cli/denial_link.h"
#include "proxy/cli/limit_link.h"
#include "proxy/console/console.h"
#include "proxy/inspect/workspace_secrets.h"
#include "proxy/server/confine.h"
#include "proxy/ui_proxy/ui_proxy.h"

struct link {
    int channel;
    struct server *server;
    struct strings registries, replaced;
    struct console *console; /* or NULL */
    struct approval_link approval_link;
    struct denial_link denial_link;
    struct limit_link limit_link;
    struct ui_proxy_settings ui_proxy_settings;
    struct ui_proxy *ui_proxy; /* or NULL */
};

static void add_string(cJSON *object, const char *name, char *allocated)
{
    cJSON_AddStringToObject(object, name, allocated);
    free(allocated);
}

/* A key that is needed but missing gets a placeholder too: it may be stored while the run goes on. */
static void add_keys(const struct server *server, cJSON *placeholders, cJSON *for_commands, cJSON *missing)
{
    struct strings names = {0}, required = {0};

    keystore_list(server->settings.places, &names);
    policy_required_keys(server->policy, &required);
    for (size_t i = 0; i < required.count; i++) {
        if (!strings_contain(&names, required.items[i])) {
            strings_add(&names, required.items[i]);
            cJSON_AddItemToArray(missing, cJSON_CreateString(required.items[i]));
        }
    }
    /* dsh wants a key even for a model server that needs none. */
    const struct rule *rule;
    for (size_t i = 0; (rule = policy_rule(server->policy, i)); i++)
        if (rule->origin == ORIGIN_RUN && rule->binding->key && !strings_contain(&names, rule->binding->key))
            strings_add(&names, rule->binding->key);
    for (size_t i = 0; i < names.count; i++) {
        add_string(placeholders, names.items[i], secret_placeholder(server->settings.secret, names.items[i]));
        add_string(for_commands, names.items[i],
                   secret_command_placeholder(server->settings.secret, names.items[i]));
    }
    strings_free(&names);
    strings_free(&required);
}

/* On macOS the box may dial a local port itself, but only one on which the proxy would check nothing. */
static void add_local_ports(const struct server *server, cJSON *all, cJSON *uninspected)
{
    const struct policy *policy = server->policy;
    uint16_t ports[LOCAL_PORT_LIMIT];
    size_t count = policy_local_ports(policy, ports, COUNT_OF(ports));
    struct host name = host_literal("localhost"), address = host_literal("127.0.0.1");

    for (size_t i = 0; i < count; i++) {
        struct decision decision = policy_decide(policy, &name, ports[i]);

        cJSON_AddItemToArray(all, cJSON_CreateNumber(ports[i]));
        if (decision.verdict == VERDICT_ALLOW && !decision.rule->detour
            && !server_is_reserved(server, ports[i]) && !policy_binding(policy, &name, ports[i])
            && !policy_binding(policy, &address, ports[i]))
            cJSON_AddItemToArray(uninspected, cJSON_CreateNumber(ports[i]));
    }
}

/* From each of the user's registries to the key that its rule names. */
static cJSON *list_registry_keys(const struct link *link)
{
    cJSON *keys = cJSON_CreateObject();

    for (size_t i = 0; i < link->registries.count; i++) {
        const char *address = link->registries.items[i];
        struct url url;
        const struct binding *binding = url_parse(cursor_of(address), &url, NULL)
            ? policy_binding(link->server->policy, &url.endpoint.host, url.endpoint.port)
            : NULL;

        if (binding && binding->key && !json_member(keys, address))
            cJSON_AddStringToObject(keys, address, binding->key);
    }
    return keys;
}

static void send_ready(const struct link *link)
{
    const struct server *server = link->server;
    const struct upstream *upstream = policy_upstream(server->policy);
    char *credential =
        server->settings.demands_credential ? secret_proxy_credential(server->settings.secret) : NULL;
    char *ui_url = link->ui_proxy ? ui_proxy_sign_in_url(link->ui_proxy) : NULL;
    char *ui_ticket_url = link->ui_proxy ? ui_proxy_ticket_url(link->ui_proxy) : NULL;
    cJSON *placeholders = cJSON_CreateObject(), *for_commands = cJSON_CreateObject();
    cJSON *missing = cJSON_CreateArray(), *ports = cJSON_CreateArray(), *uninspected = cJSON_CreateArray();

    add_keys(server, placeholders, for_commands, missing);
    add_local_ports(server, ports, uninspected);
    MESSAGE_SEND(link->channel, MESSAGE_READY, with_text("log", log_path(server->log)),
                 with_text("authority", authority_certificate(server->settings.authority)),
                 with_text("company_roots", upstream->roots ? upstream->roots : ""),
                 with_text("company_roots_path", upstream->roots ? upstream->roots_path : NULL),
                 with_json("registry_keys", list_registry_keys(link)), with_text("credential", credential),
                 with_json("placeholders", placeholders), with_json("command_placeholders", for_commands),
                 with_json("missing_keys", missing), with_json("local_ports", ports),
                 with_json("uninspected_ports", uninspected),
                 with_text("console", link->console ? console_ticket_url(link->console) : NULL),
                 with_text("ui_url", ui_url), with_text("ui_ticket_url", ui_ticket_url));
    free(ui_ticket_url);
    free(ui_url);
    free(credential);
}

/* False for one that is out of place. */
static bool take_message(struct link *link, struct message *message)
{
    struct server *server = link->server;
    const cJSON *body = message->body;

    switch (message->type) {
    case MESSAGE_SECRETS:
        if (server->workspace_secrets)
            return false;
        server->workspace_secrets = workspace_secrets_load(json_member(body, "secrets"));
        return true;
    case MESSAGE_BOX:
        box_network_begin(server, source_named(cursor_of(json_string(body, "source"))),
                          json_flag(body, "offline"));
        return true;
    case MESSAGE_LISTEN:
        return box_network_take(server, cursor_of(json_string(body, "role")), message->fd)
            && message_take_fd(message) >= 0;
    case MESSAGE_TICKET:
        if (json_flag(body, "valid"))
            table_put(&server->tickets, cursor_of(json_string(body, "credential")), server);
        else
            table_remove(&server->tickets, cursor_of(json_string(body, "credential")));
        return true;
    case MESSAGE_ONLINE:
        box_network_add_online(server, message->fd);
        return true;
    case MESSAGE_APPROVALS:
        approval_link_start(&link->approval_link, server, message_take_fd(message));
        return true;
    case MESSAGE_LIMITS:
        link->limit_link.console = link->console;
        link->limit_link.ui_proxy = link->ui_proxy;
        limit_link_start(&link->limit_link, server, message);
        return true;
    case MESSAGE_DENIALS:
        denial_link_start(&link->denial_link, server, message_take_fd(message));
        return true;
    default:
        return message->type == MESSAGE_RECEIPT;
    }
}

static void on_message(evutil_socket_t channel, short what, void *owner)
{
    struct link *link = owner;
    struct message message = message_receive(channel, LAUNCHER_TO_PROXY);

    if (!take_message(link, &message))
        server_stop(link->server);
    message_free(&message);
}

static void run_server(struct link *link)
{
    struct event *readable =
        event_new(link->server->loop, link->channel, EV_READ | EV_PERSIST, on_message, link);

    console_attach(link->console, link->server);
    event_add(readable, NULL);
    send_ready(link);
    server_run(link->server);
    approval_link_stop(&link->approval_link);
    denial_link_stop(&link->denial_link);
    limit_link_stop(&link->limit_link);
    event_free(readable);
}

static bool open_ui_proxy(struct link *link, struct error *error)
{
    if (!link->ui_proxy_settings.title)
        return true;
    link->ui_proxy = ui_proxy_open(link->server, &link->ui_proxy_settings, error);
    if (link->ui_proxy && link->console)
        ui_proxy_show_bar(link->ui_proxy, console_origin(link->console),
                          console_embed(link->console, ui_proxy_origin(link->ui_proxy)));
    return link->ui_proxy != NULL;
}

/* Closes the console. */
static bool serve(struct link *link, struct server_settings settings, struct error *error)
{
    char *secret = random_token();

    settings.secret = secret;
    settings.authority = authority_create(error);
    link->server = settings.authority ? server_open(&settings, error) : NULL;

    bool is_confined = link->server && open_ui_proxy(link, error) && confine_proxy(link->server, error);
    if (is_confined)
        run_server(link);
    /* This runs the loop once more, in which the UI proxy and the console may still get a visitor. */
    if (link->server)
        box_network_finish(link->server);
    ui_proxy_close(link->ui_proxy);
    console_close(link->console);

    struct vacant_ports vacant = link->server ? link->server->vacant_ports : (struct vacant_ports){0};
    bool is_done = link->server && server_close(link->server, is_confined ? error : NULL) && is_confined;
    for (size_t i = 0; i < vacant.count; i++)
        MESSAGE_SEND(link->channel, MESSAGE_REFUSED, with_count("port", vacant.items[i]));
    authority_free(settings.authority);
    free(secret);
    return is_done;
}

static struct server_settings read_setup(const cJSON *setup, const struct places *places)
{
    const char *allowlist = json_string(setup, "allowlist");

    return (struct server_settings){
        .places = places,
        .rules = {.path = allowlist ? allowlist : places->allowlist,
                  .may_be_missing = !allowlist,
                  .run_rules = json_string(setup, "rules"),
                  .allows_only_run_rules = json_flag(setup, "only_rules"),
                  .binds_presets = true},
        .search = json_string(setup, "search"),
        .user_roots = json_string(setup, "roots"),
        .model_url = json_string(setup, "model_url"),
        .reloads = json_flag(setup, "reload"),
        .run = {.path = json_string(setup, "log"),
                .workspace = json_string(setup, "workspace"),
                .ssh_agent = json_string(setup, "ssh_agent"),
                .model = json_string(setup, "model"),
                .local_servers = json_flag(setup, "local_servers")},
        .demands_credential = json_flag(setup, "credential"),
        .explains_in_tunnel = json_flag(setup, "explain"),
        .asks = json_flag(setup, "ask"),
    };
}

int launcher_link_serve(int channel, uint64_t timeout_ms)
{
    struct error error;
    struct places places = {0};
    struct strings sockets = {0};
    struct text unwritten = {0};
    struct message message;
    bool is_done = message_expect(channel, LAUNCHER_TO_PROXY, MESSAGE_SETUP, &message,
                                  "the launcher sent no setup", &error)
        && places_find(&places, json_string(message.body, "project"), &error);
    const cJSON *setup = message.body;

    if (is_done) {
        struct server_settings settings = read_setup(setup, &places);
        struct link link = {channel,
                            .ui_proxy_settings = {(uint16_t)json_count(setup, "ui_port"),
                                                  json_string(setup, "ui_title"),
                                                  json_string(setup, "ui_note")}};

        message_texts(&message, "sockets", &sockets);
        settings.run.sockets = &sockets;
        message_texts(&message, "registries", &link.registries);
        message_texts(&message, "replaced", &link.replaced);
        settings.replaced = &link.replaced;
        settings.run.unwritten = &unwritten;
        settings.timeout_ms = timeout_ms;
        suggestion_default_scope = (struct suggestion_scope){places.project, json_string(setup, "allowlist")};
        is_done = (!json_flag(setup, "console") || (link.console = console_open(&settings, 0, &error)))
            && serve(&link, settings, &error);
        strings_free(&link.registries);
        strings_free(&link.replaced);
    }
    if (unwritten.size)
        MESSAGE_SEND(channel, MESSAGE_UNWRITTEN, with_text("text", text_string(&unwritten)));
    text_free(&unwritten);
    if (!is_done && !message_send_outcome(channel, false, &error))
        tell_user("%s", error.text);
    strings_free(&sockets);
    places_free(&places);
    message_free(&message);
    return is_done ? EXIT_HOLDS : EXIT_BAD_INPUT;
}
