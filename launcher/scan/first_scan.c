#include "launcher/scan/first_scan.h"

#include "launcher/scan/references.h"
#include "launcher/scan/saved_scan.h"
#include "launcher/scan/secret_names.h"
#include "lib/base/memory.h"
#include "lib/ipc/message.h"

struct observer {
    const struct watchdog_task *task;
    struct secret_names secret_names;
    struct scan_report report;
};

static void observe_folder(void *owner, const char *path, struct walk_entry *entries, size_t count)
{
    struct observer *observer = owner;
    const struct watchdog_task *task = observer->task;

    secret_names_note(&observer->secret_names, path, entries, count, &observer->report);
    if (task->match_folder)
        task->match_folder(task->owner, path, entries, count, &observer->report.matches);
}

/* Settings outside the trees can name hooks inside them, so a scan that missed some is worth nothing. */
static bool ask_for_files(const struct watchdog_task *task, int channel)
{
    struct strings wanted = {0};

    for (size_t i = 0; i < git_unreadable_files.count; i++) {
        const char *path = git_unreadable_files.items[i];

        if (!scope_holds(task->scope, path) && !strings_contain(&task->refused_files, path))
            strings_add(&wanted, path);
    }
    if (wanted.count)
        MESSAGE_SEND(channel, MESSAGE_NEED_FILES, with_texts("paths", &wanted));
    return wanted.count > 0;
}

static bool send_report(int channel, struct scan_report *report, const struct scan *first,
                        struct error *error)
{
    struct member members[COUNT_OF(report_lists) + 1] = {0};

    for (size_t i = 0; i < first->count; i++) {
        const struct finding *finding = &first->findings[i];

        if (finding->kind == FINDING_SOCKET || finding->kind == FINDING_FIFO)
            strings_add(finding->kind == FINDING_SOCKET ? &report->sockets : &report->fifos, finding->path);
    }
    for (size_t i = 0; i < COUNT_OF(report_lists); i++)
        members[i] = with_texts(report_lists[i].name, report_list_in(report, &report_lists[i]));
    return message_send(channel, MESSAGE_SCANNED, members)
        || fail(error, "the workspace holds too many files that need a rule; choose a smaller one");
}

bool first_scan_report(const struct watchdog_task *task, int channel, struct scan *first,
                       struct protection *protection)
{
    struct observer observer = {task};
    struct scan_report *report = &observer.report;
    struct walk_memory memory = {0};
    struct error error;

    /* Before the scan, which would take a copy for a change. */
    if (task->separates_hard_links
        && !hard_links_separate(task->scope, task->terms.is_of_copy, task->hard_links, &memory, &error)) {
        message_send_outcome(channel, false, &error);
        return false;
    }
    secret_names_load(&observer.secret_names, task->scope->workspace);
    scan_take(first, task->scope, memory, &(struct walk_visitor){observe_folder, .owner = &observer});
    secret_names_finish(&observer.secret_names, report);
    if (scan_find(first, FINDING_UNSEEN, task->scope->workspace)) {
        fail(&error, "cannot list %s, so nothing was run; make it readable, or choose another workspace",
             task->scope->workspace);
        message_send_outcome(channel, false, &error);
        return false;
    }
    if (ask_for_files(task, channel))
        return false;
    if (!task->terms.protects_nothing)
        protection_choose(protection, first, task->terms);
    report->git = protection->git;
    references_list(report, first, task->box_home);

    bool is_sent = (saved_scan_write(task->saved, first, protection)
                    || fail_errno(&error, "cannot write in the state folder, so nothing was run"))
        && send_report(channel, report, first, &error);
    if (!is_sent)
        message_send_outcome(channel, false, &error);
    return is_sent;
}
