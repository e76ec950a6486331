#include "launcher/sandbox/macos/denial_watch.h"

#include <sys/socket.h>
#include <unistd.h>

#include "launcher/sandbox/listener.h"
#include "launcher/sandbox/macos/denial_reader.h"
#include "lib/base/memory.h"
#include "lib/base/profile.h"
#include "lib/base/random.h"
#include "lib/log/summary.h"

/* Returns its output, or -1. */
static int start_log(struct denial_watch *watch, struct error *error)
{
    int ends[2];

    if (pipe(ends) != 0) {
        fail_errno(error, "cannot make a pipe");
        return -1;
    }

    char *predicate = format_string("sender == \"Sandbox\" AND eventMessage CONTAINS \"%s\"", watch->tag);
    struct process log = {
        .words = (char *[]){"/usr/bin/log", "stream", "--style", "ndjson", "--predicate", predicate, NULL},
        .environment = (char *[]){NULL},
        .folder = "/",
        .streams = {-1, ends[1], ends[1]},
        .leaves_terminal = true};
    watch->log = process_start(&log, error);
    free(predicate);
    close(ends[1]);
    if (watch->log < 0)
        descriptor_close(&ends[0]);
    return ends[0];
}

static bool start_reader(struct denial_watch *watch, struct denial_reader_task *task, const char *user_home,
                         struct error *error)
{
    int kept[2], ends[2];

    if (!process_channel(ends, error))
        return false;
    watch->for_proxy = ends[0];
    kept[0] = task->proxy_channel = ends[1];
    kept[1] = task->stream = start_log(watch, error);
    task->log = watch->log;

    struct helper_task reader = {denial_reader_run, task, .kept = {kept, COUNT_OF(kept)},
                                 .confinement = &(struct confinement){user_home}};
    bool has_started = task->stream >= 0 && helper_start(&watch->reader, &reader, error);
    descriptor_close(&task->proxy_channel);
    descriptor_close(&task->stream);
    return has_started;
}

bool denial_watch_start(struct denial_watch *watch, const struct box_plan *plan, const char *user_home,
                        const char *canary_file, struct error *error)
{
    char *token = random_token(), *canary = path_resolve(canary_file, NULL, NULL);

    *watch = (struct denial_watch){format_string("dsh-airlock-%.24s", token), .for_proxy = -1};
    free(token);

    struct denial_reader_task task = {watch->tag, .canary_port = plan->canary_port};
    profile_words("macos/paths.txt", "quiet", &task.quiet);
    profile_paths("macos/paths.txt", "quiet-at-home", user_home, &task.quiet);
    strings_adopt(&task.quiet, canary ? canary : copy_string(canary_file));
    profile_words("macos/paths.txt", "tried", &task.ways);
    strings_add(&task.ways, plan->workspace);
    strings_add(&task.ways, plan->home);

    bool has_started = start_reader(watch, &task, user_home, error);
    strings_free(&task.quiet);
    strings_free(&task.ways);
    return has_started;
}

bool denial_watch_await(struct denial_watch *watch, int proxy_channel, struct error *error)
{
    if (!watch->tag)
        return true;
    if (!MESSAGE_SEND(proxy_channel, MESSAGE_DENIALS, with_fd(watch->for_proxy)))
        return fail(error, "the proxy has ended");
    if (!listener_await_receipt(proxy_channel, error))
        return false;
    descriptor_close(&watch->for_proxy);
    return message_expect(watch->reader.channel, DENIAL_READER_TO_LAUNCHER, MESSAGE_READY, NULL,
                          "the reader of Seatbelt's reports ended early; try again", error);
}

/* The box chose these names, so the advice holds none of them. */
static void add_paths(struct text *lines, const struct message *report, const char *member, const char *verb,
                      const char *advice)
{
    struct strings paths = {0};
    struct text line = {0};

    message_texts(report, member, &paths);
    for (size_t i = 0; i < paths.count && i < DENIED_PATH_LIMIT; i++)
        text_printf(&line, "%s %s", i ? "," : verb, paths.items[i]);
    if (paths.count) {
        text_printf(&line, "%s%s", paths.count > DENIED_PATH_LIMIT ? ", and more" : "", advice);
        summary_add_line(lines, "blocked", &line);
    }
    strings_free(&paths);
}

static void add_lines(struct text *lines, const struct message *report)
{
    const char *failure = json_string(report->body, "failure");
    struct text warning = {0};

    add_paths(lines, report, "read", "reading", "   # to show one: --read PATH");
    add_paths(lines, report, "written", "writing", "   # for a temporary file, use $TMPDIR");
    if (failure) {
        text_printf(&warning, "attempts that ignored the proxy were blocked, but may not be logged (%s)",
                    failure);
        summary_add_line(lines, "warning", &warning);
    }
}

void denial_watch_finish(struct denial_watch *watch, struct text *lines)
{
    if (!watch->tag)
        return;
    descriptor_close(&watch->for_proxy);
    if (watch->reader.pid) {
        shutdown(watch->reader.channel, SHUT_WR);
        for (struct message report;
             (report = message_receive(watch->reader.channel, DENIAL_READER_TO_LAUNCHER)).type;
             message_free(&report))
            if (report.type == MESSAGE_DENIED)
                add_lines(lines, &report);
    }
    helper_end(&watch->reader);
    if (watch->log > 0)
        kill(watch->log, SIGKILL);
    process_wait(&watch->log);
    replace_string(&watch->tag, NULL);
}
