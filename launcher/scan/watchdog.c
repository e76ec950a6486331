#include "launcher/scan/watchdog.h"

#include <errno.h>
#include <poll.h>
#include <string.h>
#include <unistd.h>

#include "launcher/git/gitlinks.h"
#include "launcher/os/signals.h"
#include "launcher/sandbox/backend.h"
#include "launcher/scan/disarm.h"
#include "launcher/scan/first_scan.h"
#include "launcher/scan/git_requests.h"
#include "launcher/scan/saved_scan.h"
#include "lib/base/clock.h"
#include "lib/base/memory.h"
#include "lib/ipc/message.h"

enum {
    REQUEST_PAUSE_MS = 50,
    SHORTEST_PAUSE_MS = 200,
    LONGEST_PAUSE_MS = 700,
    PAUSE_FOR_EACH_MS = 100, /* of a look, which so takes a hundredth of a core */
    BOX_DEATH_MS = 50,       /* a box with no presence must first notice that the launcher has died */
    DISARMING_LIMIT = 10,
};

struct watch {
    const struct watchdog_task *task;
    struct scan first;
    struct protection protection;
    struct disarming disarming;
    struct gitlinks gitlinks;
    struct strings disarmed; /* so far */
    unsigned disarmings;
};

/* A box that plants in a loop would often be the quicker. But a new repository at the workspace's top may get
 * one setting after another in good faith. */
static bool is_planted_again(struct watch *watch, const struct strings *paths)
{
    const struct scan *first = &watch->first;
    char *top = format_string("%s/.git", first->scope->workspace);
    bool has_new_top = !scan_find(first, FINDING_WORK_TREE, first->scope->workspace);
    bool is_again = paths->count && ++watch->disarmings >= DISARMING_LIMIT;

    for (size_t i = 0; !is_again && i < paths->count; i++) {
        is_again = strings_contain(&watch->disarmed, paths->items[i])
            && !(has_new_top && path_is_within(paths->items[i], top));
        strings_add(&watch->disarmed, paths->items[i]);
    }
    free(top);
    return is_again;
}

/* False if the run must end. */
static bool look(struct watch *watch, struct error *error)
{
    const struct scan *first = &watch->first;
    struct strings work_trees = {0}, disarmed = {0};
    struct scan now;

    strings_add(&work_trees, first->scope->workspace);
    for (size_t i = 0; i < first->count; i++)
        if (first->findings[i].kind == FINDING_WORK_TREE
            && strcmp(first->findings[i].path, first->scope->workspace) != 0)
            strings_add(&work_trees, first->findings[i].path);

    bool is_whole = gitlinks_follow(&watch->gitlinks, &first->scope->trees, &work_trees);
    scan_take_checkouts(&now, first, &work_trees);
    disarm_changes(&watch->disarming, &now, &disarmed);

    bool is_again = is_planted_again(watch, &disarmed);
    scan_free(&now);
    strings_free(&disarmed);
    strings_free(&work_trees);
    return (is_whole
            || fail(error, "git's index is too large, or lists too many repositories, to be checked"))
        && (!is_again
            || fail(error, "the box again set up a repository so that your git would run a program"));
}

static void install_lfs(const struct watch *watch)
{
    if (watch->task->has_git_lfs)
        git_requests_install_lfs(&watch->protection.git, watch->first.time);
}

/* Writing the file's first byte again needs no right to set times. */
static bool leave_sign_of_life(const struct watch *watch)
{
    return pwrite(watch->task->saved, "{", 1, 0) == 1;
}

/* Until the launcher speaks or dies. */
static void keep_watch(struct watch *watch, int channel)
{
    uint64_t pause = SHORTEST_PAUSE_MS, last_look = clock_ms();
    bool takes_requests = !backend_mediates_git(), has_alarmed = false;
    struct error error;

    while (!descriptor_is_ready(channel, takes_requests ? REQUEST_PAUSE_MS : (int)pause)) {
        uint64_t now = clock_ms();

        if (takes_requests)
            git_requests_serve(&watch->protection.git);
        if (takes_requests && now < last_look + pause)
            continue;
        leave_sign_of_life(watch);
        install_lfs(watch);
        if (!look(watch, &error) && !has_alarmed) {
            has_alarmed = true;
            MESSAGE_SEND(channel, MESSAGE_ALARM, with_text("text", error.text));
        }
        last_look = clock_ms();
        pause = (last_look - now) * PAUSE_FOR_EACH_MS;
        pause = pause < SHORTEST_PAUSE_MS ? SHORTEST_PAUSE_MS
            : pause > LONGEST_PAUSE_MS    ? LONGEST_PAUSE_MS
                                          : pause;
    }
}

/* Returns once every box has ended: true if the launcher said so, and false if it was killed. */
static bool watch_run(struct watch *watch, const struct message *order, int channel)
{
    watch->protection.git.settings = (struct strings){0};
    message_texts(order, "settings", &watch->protection.git.settings);
    if (json_flag(order->body, "has_box"))
        keep_watch(watch, channel);
    if (message_receive(channel, LAUNCHER_TO_WATCHDOG).type == MESSAGE_FINISH)
        return true;
    descriptor_await(order->fd);
    poll(NULL, 0, BOX_DEATH_MS);
    return false;
}

/* An empty file leaves nothing for a later start to do. */
static void tidy_up(struct watch *watch)
{
    protection_remove_placeholders(&watch->protection);
    if (ftruncate(watch->task->saved, 0) != 0)
        tell_user("cannot note that the workspace was checked, so the next start will check it again");
}

/* Landlock's rule is for a file and not its name, and git saves settings by replacing the file. The last
 * search needs no index. */
static bool has_lost_settings(const struct scope *scope)
{
    bool has_lost = false;

    for (size_t i = 0; i < scope->outside_files.count; i++) {
        const char *path = scope->outside_files.items[i];
        int fd = path_open(path);

        has_lost |= fd < 0 && errno == EACCES && strcmp(path_name(path), "index") != 0;
        descriptor_close(&fd);
    }
    return has_lost;
}

void watchdog_run(void *owner, int channel)
{
    struct watch watch = {owner, .disarming = {&watch.first, &watch.protection}};
    struct message order = {0};
    struct text notes = {0};

    signals_hold(); /* at a logout all get SIGTERM, and the search is still to be made */
    if (first_scan_report(watch.task, channel, &watch.first, &watch.protection))
        order = message_receive(channel, LAUNCHER_TO_WATCHDOG);
    if (order.type != MESSAGE_WATCH) {
        tidy_up(&watch);
        return;
    }

    bool has_launcher = watch_run(&watch, &order, channel);
    install_lfs(&watch);
    if (has_launcher && has_lost_settings(watch.task->scope)) {
        disarm_tell(&watch.disarming, &notes);
        MESSAGE_SEND(channel, MESSAGE_NOTES, with_text("text", text_string(&notes)),
                     with_flag("is_unfinished", true));
        return;
    }
    disarm_finish(&watch.disarming, &notes);
    tidy_up(&watch);
    if (has_launcher)
        MESSAGE_SEND(channel, MESSAGE_NOTES, with_text("text", text_string(&notes)));
    else if (notes.size)
        tell_user("the run was killed; in the workspace,\n%s", text_string(&notes));
}

void watchdog_resume(void *owner, int channel)
{
    const struct watchdog_task *task = owner;
    struct scan first = {task->scope};
    struct protection protection = {0};
    struct text notes = {0};

    if (saved_scan_read(task->saved, &first, &protection))
        disarm_finish(&(struct disarming){&first, &protection, task->box_ended}, &notes);
    protection_remove_placeholders(&protection);
    MESSAGE_SEND(channel, MESSAGE_NOTES, with_text("text", text_string(&notes)));
}
