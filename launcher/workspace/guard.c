#include "launcher/workspace/guard.h"

#include <fcntl.h>
#include <stdlib.h>
#include <unistd.h>

#include "launcher/sandbox/backend.h"
#include "launcher/workspace/report_check.h"
#include "launcher/workspace/scope_choice.h"
#include "lib/base/file.h"
#include "lib/base/memory.h"

enum { SCAN_LIMIT = 16 }; /* git follows includes ten deep */

#define HAS_DIED "the process that watches git's hooks and settings died"

static bool start_watchdog(struct guard *guard, struct error *error)
{
    struct watchdog_task *task = &guard->task;
    struct confinement confinement = scope_confinement(&guard->scope, !task->terms.is_for_show);
    int kept[] = {task->saved, task->hard_links.record, task->hard_links.lock};

    confinement.copies_files = task->separates_hard_links;

    bool has_started =
        helper_start(&guard->watchdog,
                     &(struct helper_task){watchdog_run, task, {kept, COUNT_OF(kept)}, &confinement}, error);

    confinement_free(&confinement);
    return has_started;
}

static void decide_on_files(struct guard *guard, const struct boundary *boundary,
                            const struct message *request)
{
    struct strings wanted = {0};

    message_texts(request, "paths", &wanted);
    for (size_t i = 0; i < wanted.count; i++)
        if (!scope_add_outside_file(&guard->scope, boundary, wanted.items[i]))
            strings_add(&guard->task.refused_files, wanted.items[i]);
    strings_free(&wanted);
}

/* The record has the name of the workspace's home. */
static bool open_record(struct guard *guard, const struct boundary *boundary, struct error *error)
{
    char *folder = format_string("%s/hard-links", boundary->state);
    struct hard_link_files *files = &guard->task.hard_links;

    files->lock = folder_make(folder, NULL) ? open(folder, O_RDONLY | O_CLOEXEC) : -1;
    files->record = files->lock < 0
        ? -1
        : openat(files->lock, path_name(boundary->home), O_RDWR | O_CREAT | O_CLOEXEC, 0600);

    bool is_open = files->record >= 0 || fail_errno(error, "cannot write in %s, so nothing was run", folder);
    free(folder);
    return is_open;
}

/* Most workspaces need none, and then none is left. */
static void close_record(struct guard *guard)
{
    struct hard_link_files *files = &guard->task.hard_links;

    if (!guard->task.separates_hard_links)
        return;
    if (files->record >= 0 && lseek(files->record, 0, SEEK_END) == 0)
        unlinkat(files->lock, path_name(guard->task.box_home), 0);
    descriptor_close(&files->record);
    descriptor_close(&files->lock);
}

bool guard_start_scan(struct guard *guard, const struct boundary *boundary, struct watchdog_task task,
                      struct error *error)
{
    char *git_lfs = boundary_find_program(boundary, "git-lfs");

    task.has_git_lfs = git_lfs != NULL;
    free(git_lfs);
    backend_mediates_git(); /* it is found out once, and in a way that the watchdog may not */
    scope_find(&guard->scope, boundary);
    if (!pending_check_open(&guard->pending, boundary->state, error))
        return false;
    task.scope = &guard->scope;
    task.box_home = boundary->home;
    task.saved = guard->pending.scan;
    task.hard_links = (struct hard_link_files){-1, -1};
    guard->task = task;
    if (task.separates_hard_links && !open_record(guard, boundary, error))
        return false;
    return start_watchdog(guard, error);
}

bool guard_await_scan(struct guard *guard, const struct boundary *boundary, struct error *error)
{
    struct message answer;

    for (int count = 1; !message_expect(guard->watchdog.channel, WATCHDOG_TO_LAUNCHER, MESSAGE_SCANNED,
                                        &answer, HAS_DIED ", so nothing was run", error);
         count++) {
        bool needs_files = answer.type == MESSAGE_NEED_FILES;

        helper_end(&guard->watchdog);
        if (needs_files)
            decide_on_files(guard, boundary, &answer);
        message_free(&answer);
        if (!needs_files)
            return false;
        if (count == SCAN_LIMIT)
            return fail(error, "git's settings here include one another more than %d deep; fix them",
                        SCAN_LIMIT);
        if (!start_watchdog(guard, error))
            return false;
    }
    scan_report_take(&guard->report, &answer, &guard->scope);
    message_free(&answer);
    close_record(guard);
    return true;
}

bool guard_arm(struct guard *guard, bool has_box, int exit_watch, struct error *error)
{
    if (!pending_check_save(&guard->pending, &guard->scope, guard->task.terms.is_of_copy, error))
        return false;
    guard->is_armed = MESSAGE_SEND(guard->watchdog.channel, MESSAGE_WATCH, with_flag("has_box", has_box),
                                   with_texts("settings", &guard->report.git.settings), with_fd(exit_watch));
    return guard->is_armed || fail(error, HAS_DIED ", so nothing was run");
}

bool guard_explain(const struct guard *guard, struct error *error)
{
    struct message alarm = message_receive(guard->watchdog.channel, WATCHDOG_TO_LAUNCHER);

    fail(error, "%s, so the run was ended",
         alarm.type == MESSAGE_ALARM ? json_string(alarm.body, "text") : HAS_DIED);
    message_free(&alarm);
    return false;
}

/* Skips a late alarm. False if the last search is still to be made. */
static bool receive_notes(int channel, struct text *notes)
{
    struct message message;

    while ((message = message_receive(channel, WATCHDOG_TO_LAUNCHER)).type == MESSAGE_ALARM)
        message_free(&message);

    bool is_checked = message.type == MESSAGE_NOTES && !json_flag(message.body, "is_unfinished");
    if (message.type == MESSAGE_NOTES)
        text_add(notes, json_string(message.body, "text"));
    message_free(&message);
    return is_checked;
}

void guard_finish(struct guard *guard, struct text *notes)
{
    int channel = guard->watchdog.channel;
    bool is_checked =
        !guard->is_armed || (MESSAGE_SEND(channel, MESSAGE_FINISH) && receive_notes(channel, notes));
    struct error error;

    helper_end(&guard->watchdog);
    close_record(guard);
    if (is_checked || pending_check_finish(&guard->pending, &guard->scope, 0, notes, &error)) {
        pending_check_remove(&guard->pending);
    } else {
        text_printf(notes, "  %s\n", error.text);
        pending_check_close(&guard->pending);
    }
}

void guard_free(struct guard *guard)
{
    strings_free(&guard->task.refused_files);
    scan_report_free(&guard->report);
    scope_free(&guard->scope);
}
