/* The steps of a run up to a settled plan. */
#include <stdlib.h>

#include "launcher/box_config/environment.h"
#include "launcher/box_config/layout.h"
#include "launcher/box_config/secret_files.h"
#include "launcher/box_config/sockets.h"
#include "launcher/box_config/tool_stores.h"
#include "launcher/run/local_servers.h"
#include "launcher/run/log_copy.h"
#include "launcher/run/state.h"
#include "launcher/sandbox/forwards.h"
#include "launcher/sandbox/listener.h"
#include "launcher/tools/home_files.h"
#include "launcher/tools/registry_logins.h"
#include "launcher/tools/trust.h"
#include "launcher/workspace/report_check.h"
#include "lib/base/memory.h"

static bool read_published(struct box_ports *ports, const struct strings *words, struct error *error)
{
    for (size_t i = 0; i < words->count; i++) {
        uint64_t port;

        if (!cursor_to_number(cursor_of(words->items[i]), 10, UINT16_MAX, &port) || !port)
            return fail(error, "--publish takes one port, from 1 to 65535, and may be repeated");
        if (!ports_add(ports, (uint16_t)port))
            return fail(error, "at most %d ports can be published", BOX_PORT_LIMIT);
    }
    return true;
}

static void read_ports(struct box_ports *ports, const cJSON *list)
{
    const cJSON *port;

    cJSON_ArrayForEach (port, list)
        ports_add(ports, (uint16_t)port->valueint);
}

static void guard_file(struct run *run, const char *path)
{
    char *real = path ? path_resolve(path, NULL, NULL) : NULL;

    if (real)
        strings_adopt(&run->guarded, real);
}

bool run_read_request(struct run *run, struct error *error)
{
    const struct run_paths *paths = run->paths;
    const struct boundary *boundary = &paths->boundary;
    const struct box_request *box = &run->request->box;
    const struct proxy_request *proxy = &run->request->proxy;

    run->root = path_resolve_from(boundary->state, cursor_of("root"));
    if (!run->root)
        return fail(error, "%s leads through a loop of links", boundary->state);
    run->plan = (struct box_plan){.limits = &run->request->limits,
                                  .workspace = boundary->workspace,
                                  .home = boundary->home,
                                  .files = paths->files,
                                  .program = paths->program,
                                  .root = run->root};
    if (run->request->local_servers && backend->shares_loopback && !run->request->is_offline)
        run->plan.closed_ports = run->closed_ports = allocate(sizeof *run->closed_ports);
    strings_add_all(&run->plan.command, &box->command);
    if (!read_published(&run->plan.published, &box->published, error))
        return false;
    if (!forwards_read(&run->forwards, &box->forwards, error))
        return false;
    if (!sockets_find(&run->sockets, box, boundary, error))
        return false;
    run->plan.forwards = run->forwards;
    run->plan.sockets = run->sockets;
    if (!environment_take_passed(&paths->places, &box->passed, &run->passed, error))
        return false;
    if (proxy->log && !log_copy_choose(boundary, proxy->log, &run->log_destination, error))
        return false;
    run->allowlist =
        boundary_resolve(boundary, proxy->allowlist ? proxy->allowlist : paths->places.allowlist, error);
    guard_file(run, run->allowlist);
    return run->allowlist != NULL;
}

bool run_start_proxy(struct run *run, struct error *error)
{
    struct proxy_request request = run->request->proxy;
    bool reloads = !boundary_is_writable(&run->paths->boundary, run->allowlist);

    request.tools = &run->tools;
    if (run->log_destination)
        request.log = NULL;
    request.sockets = &run->sockets;
    request.local_servers = run->closed_ports != NULL;
    return run->request->is_offline || proxy_child_start(&run->proxy, run->paths, &request, reloads, error);
}

/* The canary is the same for all the run's boxes, so that the reader knows it, and --local-servers closes it.
 */
bool run_watch_denials(struct run *run, struct error *error)
{
    const struct boundary *boundary = &run->paths->boundary;

    if (!backend->reports_denials || run->request->is_offline)
        return true;
    run->canary = listener_open_canary(&run->plan.canary_port, error);
    if (run->canary < 0)
        return false;

    char *canary_file = box_config_canary_file(boundary);
    bool has_started = denial_watch_start(&run->denials, &run->plan, boundary->user_home, canary_file, error);
    run->plan.denial_tag = run->denials.tag;
    free(canary_file);
    return has_started;
}

bool run_start_scan(struct run *run, struct error *error)
{
    const struct authorizer *authorizer = run->request->authorizer;
    struct watchdog_task task = {
        .terms = {.is_of_copy = run->request->ending.owner != NULL, .is_for_show = run->is_for_show},
        .separates_hard_links = !run->is_for_show && !run->request->box.only_reads_workspace};

    if (authorizer) {
        task.match_folder = authorizer->match_folder;
        task.owner = authorizer->owner;
    }
    return guard_start_scan(&run->guard, &run->paths->boundary, task, error);
}

bool run_plan_paths(struct run *run, struct error *error)
{
    const struct boundary *boundary = &run->paths->boundary;

    if (!layout_plan(&run->plan, boundary, &run->request->box, run->guard.scope.shared_repository, error))
        return false;
    layout_protect_resolved(&run->plan, run->paths->proxy);
    layout_protect_resolved(&run->plan, run->allowlist);
    return true;
}

bool run_await_scan(struct run *run, struct error *error)
{
    return guard_await_scan(&run->guard, &run->paths->boundary, error);
}

bool run_protect_paths(struct run *run, struct error *error)
{
    return layout_protect_found(&run->plan, &run->request->box, &run->guard.report, error);
}

bool run_await_proxy(struct run *run, struct error *error)
{
    const struct run_hooks *hooks = &run->request->hooks;

    if (run->request->is_offline)
        return true;
    run->ready = proxy_child_await(&run->proxy, &run->is_bad_input, error);
    if (!run->ready)
        return false;

    const char *roots = json_string(run->ready, "company_roots_path");
    run->result->log = copy_string(json_string(run->ready, "log"));
    guard_file(run, roots);
    guard_file(run, run->result->log);
    guard_file(run, run->log_destination);
    read_ports(&run->plan.local, json_member(run->ready, "local_ports"));
    read_ports(&run->plan.uninspected, json_member(run->ready, "uninspected_ports"));
    run->is_bad_input = (roots && !layout_protect(&run->plan, &run->paths->boundary, roots, error))
        || (hooks->on_proxy_ready
            && !hooks->on_proxy_ready(hooks->owner, run->ready, run->proxy.channel, error));
    return !run->is_bad_input;
}

bool run_plan_tools(struct run *run, struct error *error)
{
    const struct boundary *boundary = &run->paths->boundary;
    const cJSON *keys = json_member(run->ready, "registry_keys");

    if (!run->ready)
        return true;
    tool_stores_join_home(&run->plan, boundary, &run->tools);
    if (backend->shares_loopback)
        trust_add_maven_file(&run->tools);
    else
        trust_add_chromium_file(&run->tools, &run->plan);
    registry_logins_add_to_files(&run->tools, keys);
    return home_files_update(&run->tools, boundary, error);
}

static bool ask_authorizer(struct run *run, const struct authorizer *authorizer, struct error *error)
{
    const struct box_request *box = &run->request->box;

    if (authorizer->on_matches
        && !authorizer->on_matches(authorizer->owner, &run->guard.report.matches, error))
        return false;
    return !authorizer->on_run
        || authorizer->on_run(authorizer->owner, box->runs_commands ? NULL : &box->command,
                              run_proxy_channel(run), error);
}

/* The rights are known only once the authorizer has spoken. */
bool run_authorize(struct run *run, struct error *error)
{
    const struct authorizer *authorizer = run->request->authorizer;
    const struct box_request *box = &run->request->box;

    if (authorizer && !ask_authorizer(run, authorizer, error))
        return false;
    scan_report_follow_rules(&run->guard.report, authorizer ? authorizer->standing : box->rights);
    run->config = (struct box_config){
        box,
        run->ready,
        &run->passed,
        {&run->paths->boundary, box->rights, &run->guarded, &run->guard.scope, &run->guard.report},
        &run->tools};
    if (box->runs_commands)
        broker_plan(&run->broker, &run->plan, &run->config, authorizer);
    return true;
}

bool run_prepare_network(struct run *run, struct error *error)
{
    if (!run->ready)
        return true;
    if (!secret_files_share(&run->paths->boundary, &run->guard.report, &run->tools, run->proxy.channel,
                            &run->plan, error))
        return false;
    return box_config_choose_port(&run->plan, &run->config, run->proxy.channel, error);
}

bool run_close_ports(struct run *run, struct error *error)
{
    return !run->closed_ports || local_servers_close_ports(run->closed_ports, &run->plan, error);
}

bool run_complete_plan(struct run *run, struct error *error)
{
    return box_config_complete(&run->plan, &run->config, error);
}
