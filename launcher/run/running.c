/* The steps of a run from its plan to its summary. */
#include <stdlib.h>
#include <unistd.h>

#include "launcher/os/signals.h"
#include "launcher/run/browser.h"
#include "launcher/run/hints.h"
#include "launcher/run/log_copy.h"
#include "launcher/run/state.h"
#include "lib/log/summary.h"

static bool open_capture(int *ours, int *theirs, struct descriptors *opened, struct error *error)
{
    int ends[2];

    if (pipe(ends) != 0)
        return fail_errno(error, "cannot make a pipe");
    *ours = ends[0];
    *theirs = descriptors_add(opened, ends[1]);
    return true;
}

bool run_build_box(struct run *run, struct error *error)
{
    bool captures = run->request->control.captures;
    struct box_setting setting = {{captures ? -1 : STDIN_FILENO, STDOUT_FILENO, STDERR_FILENO},
                                  run_proxy_channel(run)};
    struct descriptors opened = {0};

    run->broker.shared.limits = run->plan.limits;
    if (run->request->box.runs_commands && !backend->open_shared(&run->broker.shared, error))
        return fail_within(error, "cannot build the box, so nothing was run");

    bool has_streams = !captures
        || (open_capture(&run->waiting.output, &setting.streams[1], &opened, error)
            && open_capture(&run->waiting.errors, &setting.streams[2], &opened, error));
    bool is_built =
        has_streams && box_config_build(&run->box, &run->plan, &run->paths->boundary, setting, error);
    descriptors_close(&opened);
    return is_built;
}

bool run_await_denials(struct run *run, struct error *error)
{
    return denial_watch_await(&run->denials, run_proxy_channel(run), error);
}

bool run_prepare_limits(struct run *run, struct error *error)
{
    return limiter_prepare(&run->limiter, &run->plan, run->paths->boundary.user_home, run_proxy_channel(run),
                           error);
}

/* The box of dsh's commands is built while dsh starts. */
static bool start_with_broker(struct run *run, struct error *error)
{
    if (!broker_start(&run->broker, &run->box, run_proxy_channel(run), run->guard.watchdog.channel, error))
        return false;
    run->waiting.broker_channel = run->broker.helper.channel;
    if (!box_start(&run->box, error))
        return false;
    return broker_await(&run->broker, &run->is_bad_input, error);
}

bool run_start_command(struct run *run, struct error *error)
{
    const char *console = json_string(run->ready, "console");

    /* The UI proxy's page has the console's bar in it. */
    if (console && !run->request->proxy.ui_title)
        browser_open_console(&run->paths->boundary, console);
    terminal_note(&run->terminal);
    signals_hold();
    run->has_started = true;
    run->box.lingers = run->request->control.lingers;
    if (!guard_arm(&run->guard, true, run->box.exit_watch, error))
        return false;
    return run->request->box.runs_commands ? start_with_broker(run, error) : box_start(&run->box, error);
}

bool run_await_command(struct run *run, struct error *error)
{
    const struct run_hooks *hooks = &run->request->hooks;

    if (!limiter_start(&run->limiter, run->box.pid, run->broker.helper.pid, error))
        return false;
    if (hooks->on_started)
        hooks->on_started(hooks->owner, run->ready);
    run->waiting.box = &run->box;
    run->waiting.limiter = &run->limiter;
    run->waiting.guard = &run->guard;
    run->waiting.proxy_channel = run_proxy_channel(run);
    run->waiting.time_limit_ms = run->request->control.time_limit_ms;
    return wait_for_command(&run->waiting, run->result, error);
}

static void tell_summary(struct run *run, const struct text *denials, const struct text *notes)
{
    struct run_result *result = run->result;
    struct text summary = {0};
    struct error error;

    if (result->log && run->log_destination && !log_copy(result->log, run->log_destination, &error)) {
        tell_user("%s", error.text);
        free(run->log_destination);
        run->log_destination = NULL;
    }
    if (run->has_started && result->log && !run->request->control.is_quiet
        && !summary_add(&summary, result->log, run->unwritten, run->log_destination, &error))
        text_printf(&summary, "%s\n", error.text);
    if (summary.size)
        text_add(&summary, text_string(denials));
    if (summary.size)
        hints_add(&summary, run);
    if (notes->size)
        text_printf(&summary, "%s%s", summary.size ? "" : "in the workspace,\n", text_string(notes));
    if (summary.size)
        tell_user("%.*s", (int)summary.size - 1, summary.data);
    text_free(&summary);
}

void run_finish(struct run *run)
{
    struct text denials = {0}, notes = {0};

    limiter_stop(&run->limiter);
    box_end(&run->box);
    broker_dismiss(&run->broker);
    wait_finish(&run->waiting, run->result);
    denial_watch_finish(&run->denials, &denials);
    proxy_child_dismiss(&run->proxy);
    guard_finish(&run->guard, &notes);
    if (run->request->ending.on_checked)
        run->request->ending.on_checked(run->request->ending.owner);
    proxy_child_end(&run->proxy, &run->refused_ports, &run->unwritten);
    process_wait(&run->box.helper);
    if (run->has_started)
        terminal_clean_up(&run->terminal);
    tell_summary(run, &denials, &notes);
    if (run->has_started)
        signals_release();
    text_free(&denials);
    text_free(&notes);
}
