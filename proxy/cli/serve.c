#include <errno.h>
#include <limits.h>
#include <unistd.h>

#include "lib/base/memory.h"
#include "lib/base/suggestion.h"
#include "lib/keys/placeholders.h"
#include "lib/net/socket.h"
#include "proxy/cli/command.h"
#include "proxy/cli/launcher_link.h"
#include "proxy/cli/listen_address.h"
#include "proxy/connection/listener.h"
#include "proxy/console/console.h"
#include "proxy/server/confine.h"

enum { DEFAULT_TIMEOUT_MS = 30 * 1000, LONGEST_TIMEOUT_SECONDS = 3600 };

static bool read_timeout(const char *seconds, uint64_t *ms, struct error *error)
{
    char *end = NULL;
    double value = seconds ? strtod(seconds, &end) : 0;

    *ms = DEFAULT_TIMEOUT_MS;
    if (!seconds)
        return true;
    if (*end || !(value > 0 && value <= LONGEST_TIMEOUT_SECONDS))
        return fail(error, "--patience takes a number of seconds, up to %d", LONGEST_TIMEOUT_SECONDS);
    *ms = (uint64_t)(value * 1000);
    return true;
}

static int open_listener(struct endpoint *address, struct error *error)
{
    char text[ENDPOINT_TEXT_SIZE];
    int fd = socket_listen(&address->host.address, address->port);

    if (fd >= 0)
        address->port = socket_local_port(fd);
    else if (errno == EADDRINUSE)
        fail(error, "%s is taken; stop what is using it, or choose another port with --listen",
             endpoint_format(address, text));
    else
        fail_errno(error, "cannot listen on %s", endpoint_format(address, text));
    return fd;
}

static void greet(const struct server *server, const struct console *console, const struct endpoint *address)
{
    const struct server_settings *settings = &server->settings;
    struct suggestion_scope scope = server_scope(server);
    struct text command = {0};
    char text[ENDPOINT_TEXT_SIZE];

    tell_user("logging to %s", log_path(server->log));
    suggestion_add(&command, &scope, "allow", "HOST", NULL);
    if (access(settings->rules.path, F_OK) != 0)
        tell_user("there is no %s, so nothing is allowed; add a host with: %s", settings->rules.path,
                  text_string(&command));
    text_free(&command);
    if (policy_upstream(server->policy)->has_proxy && !server_company_proxy(server))
        tell_user("the upstream proxy is this very proxy, so hosts are reached directly");
    if (settings->demands_credential)
        tell_user("clients need the credential that %s prints",
                  suggest("env --listen", endpoint_format(address, text), NULL).text);
    if (console)
        tell_user("the console is at %s", console_url(console));
    tell_user("listening on %s", endpoint_format(address, text));
}

static struct server *open_server(struct endpoint *address, struct server_settings settings,
                                  struct error *error)
{
    int fd = open_listener(address, error);

    if (fd < 0)
        return NULL;
    settings.own_port = address->port;
    settings.demands_credential = listen_address_is_shared(address);

    struct server *server = server_open(&settings, error);
    if (server)
        listener_start(server, fd, ROLE_PROXY);
    else
        close(fd);
    return server;
}

/* Closes the console. */
static bool serve_at(struct endpoint address, struct server_settings settings, struct console *console,
                     struct error *error)
{
    char *secret = standalone_secret(settings.places, error);

    settings.secret = secret;
    settings.authority = secret ? standalone_authority(settings.places, error) : NULL;

    struct server *server = settings.authority ? open_server(&address, settings, error) : NULL;
    bool is_confined = server && confine_proxy(server, error);
    if (is_confined) {
        console_attach(console, server);
        greet(server, console, &address);
        server_run(server);
    }
    console_close(console);

    bool is_done = server && server_close(server, is_confined ? error : NULL) && is_confined;
    authority_free(settings.authority);
    free(secret);
    return is_done;
}

static bool open_console(const char *port, const struct server_settings *settings, struct console **console,
                         struct error *error)
{
    uint64_t number;

    if (!cursor_to_number(cursor_of(port), 10, UINT16_MAX, &number))
        return fail(error, "--console takes a port, such as 3082, or 0 for a free one");
    *console = console_open(settings, (uint16_t)number, error);
    return *console != NULL;
}

static int run(const struct arguments *arguments, const struct places *places)
{
    const char *allowlist = arguments_get(arguments, "--allowlist");
    struct server_settings settings = {
        .places = places,
        .rules = {.path = allowlist ? allowlist : places->allowlist,
                  .may_be_missing = !allowlist,
                  .binds_presets = arguments_get(arguments, "--inspect") != NULL},
        .reloads = true,
        .run = {.path = arguments_get(arguments, "--log")},
        .asks = arguments_get(arguments, "--ask") != NULL,
        .is_standalone = true,
    };
    struct endpoint address;
    struct error error;
    uint64_t channel;

    if (!read_timeout(arguments_get(arguments, "--patience"), &settings.timeout_ms, &error)
        || !listen_address_read(arguments, &address, &error))
        return exit_with(&error);
    if (cursor_to_number(cursor_of(arguments_get(arguments, "--launcher")), 10, INT_MAX, &channel))
        return launcher_link_serve((int)channel, settings.timeout_ms);

    const char *console_port = arguments_get(arguments, "--console");
    struct console *console = NULL;
    bool is_done = (!console_port || open_console(console_port, &settings, &console, &error))
        && serve_at(address, settings, console, &error);
    return is_done ? EXIT_HOLDS : exit_with(&error);
}

static const struct option_spec options[] = {
    {"--listen", "ADDR:PORT",
     "listen here instead of 127.0.0.1:3081; on any address but loopback, clients need a credential"},
    OPTION_ALLOWLIST,
    {"--log", "FILE", "write the log here"},
    {"--inspect", NULL, "apply the keys and request rules of presets; clients must trust our authority"},
    {"--ask", NULL, "ask you about each host that is not on the allowlist"},
    {"--console", "PORT", "serve the console on this loopback port, or a free one for 0"},
    {"--patience", "SECONDS",
     "timeout for a request's head, a handshake or a connection to a host (default 30)"},
    OPTION_PROJECT,
    {"--launcher", "FD", "for dsh-airlock: take settings and sockets from this descriptor"},
    {0},
};

const struct command serve_command = {"serve", "", 0, 0, "Run the proxy", options, run};
