#include "launcher/run/run.h"

#include <fcntl.h>
#include <stdlib.h>
#include <unistd.h>

#include "launcher/box_config/sockets.h"
#include "launcher/os/signals.h"
#include "launcher/run/state.h"
#include "launcher/sandbox/forwards.h"
#include "lib/base/memory.h"

/* A run, from top to bottom. */
static const struct step {
    run_step *take;
    enum exit_status status; /* if it fails, unless it says that the input was bad */
    bool is_for_show;        /* run_describe() takes it too */
} steps[] = {
    {run_read_request, EXIT_BAD_INPUT, true},
    {run_start_proxy, EXIT_NO_BOX},
    {run_watch_denials, EXIT_NO_BOX},
    {run_start_scan, EXIT_NO_BOX, true},
    {run_plan_paths, EXIT_BAD_INPUT, true}, /* while the proxy starts and the watchdog scans */
    {run_await_scan, EXIT_NO_BOX, true},
    {run_protect_paths, EXIT_BAD_INPUT, true},
    {run_await_proxy, EXIT_NO_BOX},
    {run_plan_tools, EXIT_NO_BOX},
    {run_authorize, EXIT_CANNOT_RUN, true},
    {run_prepare_network, EXIT_NO_BOX},
    {run_close_ports, EXIT_NO_BOX, true},
    {run_complete_plan, EXIT_BAD_INPUT, true},
    {run_build_box, EXIT_NO_BOX},
    {run_await_denials, EXIT_NO_BOX},
    {run_prepare_limits, EXIT_NO_BOX},
    {run_start_command, EXIT_NO_BOX},
    {run_await_command, EXIT_NO_BOX},
};

static bool take_steps(struct run *run, struct error *error)
{
    for (const struct step *step = steps; step < steps + COUNT_OF(steps); step++) {
        if ((!run->is_for_show || step->is_for_show) && !step->take(run, error)) {
            run->result->status = run->is_bad_input ? EXIT_BAD_INPUT : step->status;
            return false;
        }
    }
    return true;
}

static void run_free(struct run *run)
{
    broker_end(&run->broker);
    limiter_free(&run->limiter);
    plan_free(&run->plan);
    guard_free(&run->guard);
    strings_free(&run->guarded);
    strings_free(&run->passed);
    sockets_free(&run->sockets);
    forwards_free(&run->forwards);
    user_settings_free(&run->tools);
    cJSON_Delete(run->ready);
    free(run->log_destination);
    free(run->unwritten);
    free(run->allowlist);
    free(run->root);
    free(run->closed_ports);
    descriptor_close(&run->canary);
}

bool run_in_box(const struct run_paths *paths, const struct run_request *request, struct run_result *result,
                struct error *error)
{
    struct run run = {paths, request, result, .canary = -1,
                      .waiting = {.broker_channel = -1, .output = -1, .errors = -1}};

    *result = (struct run_result){0};
    run_normalise_process();

    bool has_run = take_steps(&run, error);
    run_finish(&run);
    run_free(&run);
    return has_run;
}

bool run_describe(const struct run_paths *paths, const struct run_request *request, FILE *out,
                  struct error *error)
{
    struct run run = {paths, request, &(struct run_result){0}, .is_for_show = true, .canary = -1};
    bool is_planned = take_steps(&run, error);

    if (is_planned) {
        char *profile = backend->describe(&run.plan);

        fputs(profile, out);
        free(profile);
    }
    if (is_planned && request->box.runs_commands)
        is_planned = broker_describe(&run.broker, out, error);
    guard_finish(&run.guard, &(struct text){0});
    run_free(&run);
    return is_planned;
}

/* A closed stream's number would go to the next file that is opened, and that would go to the box. */
void run_normalise_process(void)
{
    for (int fd = 0; fd <= STDERR_FILENO; fd++)
        if (fcntl(fd, F_GETFD) < 0 && open("/dev/null", O_RDWR) != fd)
            abort();
    signal(SIGCHLD, SIG_DFL);
}

int run_to_exit(const struct run_paths *paths, const struct run_request *request)
{
    struct run_result result;
    struct error error;

    if (!run_in_box(paths, request, &result, &error))
        tell_user("%s", error.text);
    run_result_free(&result);
    if (request->ending.on_told)
        request->ending.on_told(request->ending.owner, result.signal);
    if (result.signal)
        signals_die_of(result.signal);
    return result.status;
}

void run_result_free(struct run_result *result)
{
    free(result->log);
    result->log = NULL;
    text_free(&result->output);
    text_free(&result->errors);
}
