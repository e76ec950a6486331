#include "launcher/run/wait.h"

#include <errno.h>
#include <sys/select.h>
#include <unistd.h>

#include "launcher/os/signals.h"
#include "lib/base/clock.h"
#include "lib/base/memory.h"
#include "lib/ipc/message.h"
#include "lib/process/process.h"

enum {
    CAPTURE_LIMIT = 16 << 20,
    READ_SIZE = 64 * 1024,
    LAST_READS = 64,
    SIGNAL_STATUS = 128,
    GRACE_MS = 5000
};

static void collect(int *fd, struct text *text)
{
    ssize_t size = read(*fd, text_reserve(text, READ_SIZE), READ_SIZE);

    text_resize(text, text->size + (size > 0 && text->size < CAPTURE_LIMIT ? size : 0));
    if (size <= 0)
        descriptor_close(fd);
}

static void end_by_signal(struct run_result *result, int number)
{
    result->signal = number;
    result->status = SIGNAL_STATUS + number;
}

/* Returns whether the command has ended. */
static bool take_report(const struct message *report, const struct waiting *waiting,
                        struct run_result *result)
{
    int number = (int)(json_count(report->body, "number") % NSIG);

    /* SIGSTOP comes from a debugger as a rule; at a terminal, from a shell's `suspend`, unless the
     * limiter is slowing the command. */
    if (report->type == MESSAGE_STOPPED && !waiting->time_limit_ms && !waiting->is_over_limit
        && (number != SIGSTOP
            || (waiting->box->is_interactive && !limits_get(waiting->box->plan->limits, LIMIT_CPUS)))) {
        signals_stop_like(number);
        box_signal(waiting->box, SIGCONT);
    }
    if (report->type != MESSAGE_ENDED)
        return false;
    result->status = (uint8_t)json_count(report->body, "status");
    if (number)
        end_by_signal(result, number);
    return true;
}

/* A deadline of 0 is none. Leaves `readable` empty after a signal, or when the time is up. */
static bool wait_for_event(const struct waiting *waiting, uint64_t deadline, fd_set *readable)
{
    const int watched[] = {waiting->box->channel,
                           waiting->proxy_channel,
                           waiting->broker_channel,
                           waiting->guard->watchdog.channel,
                           waiting->output,
                           waiting->errors,
                           waiting->limiter->helper.channel};
    uint64_t now = clock_ms(), left = deadline > now ? deadline - now : 0;
    struct timespec timeout = {(time_t)(left / 1000), (long)(left % 1000 * 1000000)};
    int highest = 0;

    /* These were opened before the box's channel, which is known to fit, or took a number that it left free.
     */
    FD_ZERO(readable);
    for (size_t i = 0; i < COUNT_OF(watched); i++) {
        if (watched[i] >= 0)
            FD_SET(watched[i], readable);
        highest = watched[i] > highest ? watched[i] : highest;
    }
    if (pselect(highest + 1, readable, NULL, NULL, deadline ? &timeout : NULL, signals_open_mask()) >= 0)
        return true;
    FD_ZERO(readable);
    return errno == EINTR;
}

static bool is_readable(int fd, fd_set *readable)
{
    return fd >= 0 && FD_ISSET(fd, readable);
}

/* Returns the deadline. */
static uint64_t ask_to_end(struct waiting *waiting)
{
    waiting->is_over_limit = true;
    box_signal(waiting->box, SIGTERM);
    box_signal(waiting->box, SIGCONT);
    return clock_ms() + GRACE_MS;
}

bool wait_for_command(struct waiting *waiting, struct run_result *result, struct error *error)
{
    uint64_t deadline = waiting->time_limit_ms ? clock_ms() + waiting->time_limit_ms : 0;
    bool has_ended = false;
    fd_set readable;

    while (!has_ended) {
        if (!wait_for_event(waiting, deadline, &readable))
            return fail_errno(error, "cannot wait for the box");
        for (int number; (number = signals_take());) {
            if (number == SIGINT || number == SIGTERM || number == SIGHUP || number == SIGQUIT)
                result->interruption = number;
            box_signal(waiting->box, number);
        }
        if (is_readable(waiting->output, &readable))
            collect(&waiting->output, &result->output);
        if (is_readable(waiting->errors, &readable))
            collect(&waiting->errors, &result->errors);
        if (is_readable(waiting->proxy_channel, &readable))
            return fail(error, "the proxy died, so the command was ended");
        if (is_readable(waiting->broker_channel, &readable))
            return fail(error, "the broker of dsh's commands died, so the run was ended");
        if (is_readable(waiting->guard->watchdog.channel, &readable))
            return guard_explain(waiting->guard, error);
        if (is_readable(waiting->limiter->helper.channel, &readable)) {
            if (!limiter_take_alarm(waiting->limiter, error))
                return false;
            deadline = ask_to_end(waiting);
        }
        if (is_readable(waiting->box->channel, &readable)) {
            struct message report = message_receive(waiting->box->channel, INIT_TO_LAUNCHER);

            if (!report.type)
                return fail(error, "the box was killed");
            has_ended = take_report(&report, waiting, result);
            message_free(&report);
        }
        if (!has_ended && deadline && clock_ms() >= deadline) {
            has_ended = result->timed_out = true;
            end_by_signal(result, SIGKILL);
        }
    }
    if (waiting->is_over_limit) {
        result->signal = 0;
        result->status = EXIT_OVER_LIMIT;
    }
    return true;
}

/* On macOS a survivor of the box may hold the pipe open, and go on writing. */
static void collect_rest(int *fd, struct text *text)
{
    for (int i = 0; i < LAST_READS && *fd >= 0 && descriptor_is_ready(*fd, 0); i++)
        collect(fd, text);
    descriptor_close(fd);
}

void wait_finish(struct waiting *waiting, struct run_result *result)
{
    collect_rest(&waiting->output, &result->output);
    collect_rest(&waiting->errors, &result->errors);
}
