#include "proxy/server/server.h"

#include <signal.h>
#include <sys/resource.h>

#include "lib/base/memory.h"
#include "lib/net/resolver.h"
#include "lib/net/socket.h"
#include "proxy/capture/box_network.h"
#include "proxy/connection/connection.h"
#include "proxy/connection/listener.h"
#include "proxy/connection/recheck.h"
#include "proxy/inspect/workspace_secrets.h"
#include "proxy/server/reloader.h"
#include "proxy/session/preconnect.h"
#include "proxy/session/questions.h"
#include "proxy/session/refusal_notes.h"
#include "proxy/session/upstream_pool.h"
#include "proxy/session/waits.h"

enum { MOST_DESCRIPTORS = 128 * 1024, DESCRIPTORS_FOR_FILES = 16 };

static bool check_company_proxy(const struct policy *policy, struct error *error)
{
    const struct upstream *upstream = policy_upstream(policy);

    return !upstream->has_proxy
        || policy_decide(policy, &upstream->proxy.host, upstream->proxy.port).verdict != VERDICT_TRAP
        || fail(error, "the upstream proxy %s is a trapped host; change upstream.proxy or HTTPS_PROXY",
                upstream->proxy.host.name);
}

static enum adoption swap_rules(struct server *server, struct policy **policy, struct error *error)
{
    const struct upstream *upstream = policy_upstream(*policy);
    struct tls_roots *roots =
        check_company_proxy(*policy, error) ? tls_roots_create(upstream->roots, error) : NULL;
    struct policy *old = server->policy;

    if (!roots)
        return ADOPTION_REFUSED;
    if (server->settings.user_roots)
        tls_roots_add(roots, server->settings.user_roots);
    if (server->log && !log_reload(server->log, policy_hash(*policy), NULL)) {
        fail(error, "the log cannot be written");
        tls_roots_free(roots);
        return ADOPTION_POSTPONED;
    }
    tls_roots_free(server->roots);
    server->roots = roots;
    server->policy = *policy;
    *policy = old;
    resolver_set_servers(server->resolver, upstream->dns, upstream->dns_count);
    return ADOPTION_DONE;
}

static bool load_first_rules(struct server *server, struct error *error)
{
    struct policy *policy = policy_load(&server->settings.rules, error);
    bool is_loaded = policy && swap_rules(server, &policy, error) == ADOPTION_DONE;

    policy_free(policy);
    return is_loaded;
}

enum adoption server_adopt_rules(struct server *server, struct policy **policy, struct error *error)
{
    enum adoption result = swap_rules(server, policy, error);

    if (result != ADOPTION_DONE)
        return result;
    server->reload_count++;
    preconnect_stop(server);
    upstream_pool_clear(server->upstream_pool);
    questions_reconsider(server->questions);
    if (policy_allows_search_results(server->policy))
        questions_release_results(server->questions);
    box_network_follow_rules(server);
    recheck_start(server->recheck);
    return ADOPTION_DONE;
}

static void on_signal(evutil_socket_t number, short what, void *owner)
{
    struct server *server = owner;
    struct error error;

    if (number == SIGTERM || number == SIGINT)
        server_stop(server);
    else if (number == SIGHUP && server->reloader)
        reloader_reload(server->reloader);
    else if (number == SIGUSR1 && !log_rotate(server->log, &error))
        tell_user("%s", error.text);
}

static void take_signals(struct server *server)
{
    static const int numbers[] = {SIGTERM, SIGINT, SIGHUP, SIGUSR1};

    signal(SIGPIPE, SIG_IGN);
    signal(SIGXFSZ, SIG_IGN);
    for (size_t i = 0; i < COUNT_OF(numbers); i++) {
        server->signals[i] = evsignal_new(server->loop, numbers[i], on_signal, server);
        event_add(server->signals[i], NULL);
    }
}

/* macOS starts programs with 256, and refuses to go as high as its own hard limit. */
static void raise_descriptor_limit(void)
{
    struct rlimit limit;

    getrlimit(RLIMIT_NOFILE, &limit);
    for (rlim_t wanted = limit.rlim_max < MOST_DESCRIPTORS ? limit.rlim_max : MOST_DESCRIPTORS;
         wanted > limit.rlim_cur; wanted /= 2)
        if (setrlimit(RLIMIT_NOFILE, &(struct rlimit){wanted, limit.rlim_max}) == 0)
            break;
    getrlimit(RLIMIT_NOFILE, &limit);
    if (limit.rlim_cur <= MOST_DESCRIPTORS)
        socket_set_ceiling((int)limit.rlim_cur - DESCRIPTORS_FOR_FILES);
}

/* The change list folds a socket's hand-overs within one turn into one system call. */
static struct event_base *create_loop(void)
{
    struct event_config *config = event_config_new();

    event_config_set_flag(
        config, EVENT_BASE_FLAG_NOLOCK | EVENT_BASE_FLAG_IGNORE_ENV | EVENT_BASE_FLAG_EPOLL_USE_CHANGELIST);

    struct event_base *loop = event_base_new_with_config(config);
    event_config_free(config);
    return loop;
}

static void on_log_turn(evutil_socket_t fd, short what, void *server)
{
    BEST_EFFORT(log_settle(((struct server *)server)->log, 0));
}

static bool open_log(struct server *server, struct error *error)
{
    const struct endpoint *company_proxy = server_company_proxy(server);
    struct log_run run = server->settings.run;
    char proxy_text[ENDPOINT_TEXT_SIZE];

    run.allowlist = server->named_allowlist;
    run.rules_hash = policy_hash(server->policy);
    run.company_proxy = company_proxy ? endpoint_format(company_proxy, proxy_text) : NULL;
    server->log = log_open(server->settings.places, &run, error);
    if (server->log && !server->settings.is_standalone)
        refusal_notes_start(server);
    return server->log != NULL;
}

struct server *server_open(const struct server_settings *settings, struct error *error)
{
    raise_descriptor_limit();

    struct event_base *loop = create_loop();
    if (!loop) {
        fail_errno(error, "cannot start the event loop");
        return NULL;
    }

    struct server *server = allocate(sizeof *server);
    server->settings = *settings;
    server->loop = loop;
    if (settings->rules.path && !settings->rules.may_be_missing)
        server->named_allowlist = realpath(settings->rules.path, NULL);
    server->log_turn = evtimer_new(loop, on_log_turn, server);
    server->recheck = recheck_create(server);
    server->resolver = resolver_create(loop, NULL, 0);
    server->upstream_pool = upstream_pool_create(loop);
    server->questions = questions_create(server);
    server->waits = waits_create();
    server->reloader = settings->reloads ? reloader_create(server) : NULL;
    server_reserve_port(server, settings->own_port);
    take_signals(server);
    if (load_first_rules(server, error) && open_log(server, error))
        return server;
    BEST_EFFORT(server_close(server, NULL));
    return NULL;
}

void server_run(struct server *server)
{
    tell_user_never_waits = true;
    preconnect_start(server);
    event_base_dispatch(server->loop);
}

void server_stop(struct server *server)
{
    event_base_loopexit(server->loop, NULL);
}

void server_end_traffic(struct server *server, const void *service)
{
    preconnect_stop(server);
    box_network_finish(server);
    listeners_free_except(server, service);
    while (!LIST_EMPTY(&server->connections))
        connection_free(LIST_FIRST(&server->connections));
}

bool server_close(struct server *server, struct error *error)
{
    server_end_traffic(server, NULL);

    bool is_sealed = !server->log || log_finish(server->log, error);
    reloader_free(server->reloader);
    questions_free(server->questions);
    waits_free(server->waits);
    upstream_pool_free(server->upstream_pool);
    resolver_free(server->resolver);
    tls_roots_free(server->roots);
    policy_free(server->policy);
    table_free(&server->tickets, NULL);
    strings_free(&server->refusal_notes);
    free(server->named_allowlist);
    search_results_free(&server->search_results);
    workspace_secrets_free(server->workspace_secrets);
    for (struct event **handler = server->signals; *handler; handler++)
        event_free(*handler);
    recheck_free(server->recheck);
    event_free(server->log_turn);
    event_base_free(server->loop);
    free(server);
    return is_sealed;
}
