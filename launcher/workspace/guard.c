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

/* Starts a watchdog, and waits for its first word. */
static bool scan_once(struct guard *guard, struct watchdog_task *task, struct message *answer,
                      struct error *error)
{
    struct confinement confinement = scope_confinement(&guard->scope, !task->terms.is_for_show);
    int kept[] = {task->saved, task->hard_links.record, task->hard_links.lock};

    confinement.copies_files = task->separates_hard_links;

    bool has_started = helper_start(
        &guard->watchdog,
        &(struct helper_task){
            watchdog_run, task, {kept, task->separates_hard_links ? COUNT_OF(kept) : 1}, &confinement},
        error);

    confinement_free(&confinement);
    return has_started
        && message_expect(guard->watchdog.channel, WATCHDOG_TO_LAUNCHER, MESSAGE_SCANNED, answer,
                          HAS_DIED ", so nothing was run", error);
}

static void decide_on_files(struct guard *guard, const struct boundary *boundary,
                            const struct message *request, struct strings *refused)
{
    struct strings wanted = {0};

    message_texts(request, "paths", &wanted);
    for (size_t i = 0; i < wanted.count; i++)
        if (!scope_add_outside_file(&guard->scope, boundary, wanted.items[i]))
            strings_add(refused, wanted.items[i]);
    strings_free(&wanted);
}

static bool scan(struct guard *guard, const struct boundary *boundary, struct watchdog_task task,
                 struct error *error)
{
    struct message answer = {.fd = -1};
    struct strings refused = {0};

    task.refused_files = &refused;
    for (int i = 0;
         i < SCAN_LIMIT && !scan_once(guard, &task, &answer, error) && answer.type == MESSAGE_NEED_FILES;
         i++) {
        helper_end(&guard->watchdog);
        decide_on_files(guard, boundary, &answer, &refused);
        message_free(&answer);
        fail(error, "git's settings here include one another more than %d deep; fix them", SCAN_LIMIT);
    }

    bool is_scanned = answer.type == MESSAGE_SCANNED;
    if (is_scanned)
        scan_report_take(&guard->report, &answer, &guard->scope);
    message_free(&answer);
    strings_free(&refused);
    return is_scanned;
}

/* The record has the name of the workspace's home. Most workspaces need none, and then none is left. */
static bool scan_with_record(struct guard *guard, const struct boundary *boundary, struct watchdog_task task,
                             struct error *error)
{
    char *folder = format_string("%s/hard-links", boundary->state);
    const char *name = path_name(boundary->home);
    struct hard_link_files *files = &task.hard_links;

    files->lock = folder_make(folder, NULL) ? open(folder, O_RDONLY | O_CLOEXEC) : -1;
    files->record = files->lock < 0 ? -1 : openat(files->lock, name, O_RDWR | O_CREAT | O_CLOEXEC, 0600);

    bool is_scanned = files->record >= 0
        ? scan(guard, boundary, task, error)
        : fail_errno(error, "cannot write in %s, so nothing was run", folder);
    if (files->record >= 0 && lseek(files->record, 0, SEEK_END) == 0)
        unlinkat(files->lock, name, 0);
    descriptor_close(&files->record);
    descriptor_close(&files->lock);
    free(folder);
    return is_scanned;
}

bool guard_scan(struct guard *guard, const struct boundary *boundary, struct watchdog_task task,
                struct error *error)
{
    char *git_lfs = boundary_find_program(boundary, "git-lfs");

    task.has_git_lfs = git_lfs != NULL;
    free(git_lfs);
    backend_mediates_git(); /* it is found out once, and in a way that the watchdog may not */
    scope_find(&guard->scope, boundary);
    guard->is_of_copy = task.terms.is_of_copy;
    if (!pending_check_open(&guard->pending, boundary->state, error))
        return false;
    task.scope = &guard->scope;
    task.box_home = boundary->home;
    task.saved = guard->pending.scan;
    return (task.separates_hard_links ? scan_with_record : scan)(guard, boundary, task, error);
}

bool guard_arm(struct guard *guard, bool has_box, int exit_watch, struct error *error)
{
    if (!pending_check_save(&guard->pending, &guard->scope, guard->is_of_copy, error))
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
    if (is_checked || pending_check_finish(&guard->pending, &guard->scope, 0, notes, &error)) {
        pending_check_remove(&guard->pending);
    } else {
        text_printf(notes, "  %s\n", error.text);
        pending_check_close(&guard->pending);
    }
}

void guard_free(struct guard *guard)
{
    scan_report_free(&guard->report);
    scope_free(&guard->scope);
}
