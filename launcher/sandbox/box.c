#include "launcher/sandbox/box.h"

#include <fcntl.h>
#include <string.h>
#include <sys/select.h>
#include <sys/socket.h>
#include <unistd.h>

#include "launcher/guest/init.h"
#include "launcher/os/signals.h"
#include "launcher/sandbox/listener.h"
#include "lib/base/file.h"
#include "lib/base/memory.h"
#include "lib/ipc/message.h"

enum { COMPLAINT_LIMIT = 600, TIMEOUT_MS = 5000 };

/* Through an open folder, the box could walk to any other. */
static bool check_streams(const int streams[3], struct error *error)
{
    struct stat status;

    for (int i = 0; i <= STDERR_FILENO; i++)
        if (fstat(streams[i], &status) == 0 && S_ISDIR(status.st_mode))
            return fail(error, "standard input is a folder; give a file or a pipe");
    return true;
}

/* The sandbox program's standard error goes to `complaints`; the command's own is sent to the init process.
 */
static bool start_sandbox(struct box *box, const struct box_plan *plan, const struct box_setting *setting,
                          int complaints, struct error *error)
{
    struct strings words = {0};
    sigset_t blocked;
    struct process process = {.environment = (char *[]){NULL},
                              .folder = plan->workspace,
                              .streams = {setting->streams[0], setting->streams[1], complaints},
                              .blocked = &blocked,
                              .enter = backend->enter,
                              .owner = plan};
    int ends[2];

    if (!process_channel(ends, error))
        return false;
    signals_for_command(&blocked);
    descriptors_add(&process.kept, ends[1]);
    if ((ends[1] < FD_SETSIZE || fail(error, "too many files are open"))
        && backend->prepare(plan, setting->finder, &words, &process.kept, error)) {
        strings_add(&words, "--");
        strings_printf(&words, "%s/" BOX_PROGRAM, plan->files);
        strings_add(&words, INIT_OPTION);
        strings_printf(&words, "%d", ends[1]);
        process.words = words.items;
        *box = (struct box){.plan = plan,
                            .channel = ends[0],
                            .listener = -1,
                            .network = -1,
                            .exit_watch = -1,
                            .is_interactive = isatty(setting->streams[0]) && isatty(setting->streams[1]),
                            .pid = process_start(&process, error)};
    } else {
        close(ends[0]);
    }
    descriptors_close(&process.kept);
    strings_free(&words);
    return box->pid > 0;
}

static bool lies_in_writable_folder(const struct box_plan *plan, const struct box_path *entry)
{
    for (const struct box_path *above = plan->paths; above < entry; above++)
        if (above->access == BOX_WRITE && path_is_within(entry->path, above->path))
            return true;
    return false;
}

/* A grant on the temp folder also holds for what is mounted in it, such as a workspace under /tmp. */
static bool shows_host_in_temp(const struct box_plan *plan)
{
    for (const struct box_path *entry = plan->paths; entry < plan->paths + plan->path_count; entry++)
        if (entry->access != BOX_HIDDEN && entry->kind != BOX_MISSING && entry->kind != BOX_SPECIAL
            && path_is_within(entry->path, plan->temp))
            return true;
    return false;
}

static void list_paths(const struct box_plan *plan, struct strings *writable, struct strings *anchors)
{
    strings_add(writable, plan->temp);
    if (plan->role == BOX_CALLER)
        strings_add(writable, plan->shared->temp);
    for (const struct box_path *entry = plan->paths; entry < plan->paths + plan->path_count; entry++) {
        struct stat status = {0};

        if (entry->access == BOX_HIDDEN || entry->kind == BOX_MISSING)
            continue;
        if (entry->access == BOX_WRITE)
            strings_add(writable, entry->path);
        if (lies_in_writable_folder(plan, entry)) {
            path_status(entry->path, &status);
            strings_printf(anchors, "%ju %ju %s", (uintmax_t)status.st_dev, (uintmax_t)status.st_ino,
                           entry->path);
        }
    }
}

/* What the init process is to check. The anchors are noted before anything is mounted. */
struct check {
    struct strings writable, anchors;
    int complaints; /* the sandbox program's standard error */
};

static void send_check(const struct box *box, const struct box_setting *setting, const struct check *check,
                       uint16_t canary_port)
{
    const struct box_plan *plan = box->plan;
    char *socket_path = plan->role == BOX_CALLER ? format_string("%s/" BOX_SOCKET, plan->temp) : NULL;
    bool shares_sockets = plan->role == BOX_COMMANDS && !shows_host_in_temp(plan);
    struct strings rights = {0};

    for (size_t i = 0; i < plan->rights.count; i++)
        strings_printf(&rights, "%u%s", plan->rights.rules[i].allowed, plan->rights.rules[i].path);
    MESSAGE_SEND(box->channel, MESSAGE_CHECK, with_text("canary_file", setting->canary_file),
                 with_count("canary_port", canary_port), with_text("socket", socket_path),
                 with_text("shared_sockets", shares_sockets ? plan->temp : NULL),
                 with_texts("sockets", &plan->sockets.paths), with_texts("writable", &check->writable),
                 with_texts("anchors", &check->anchors), with_texts("rights", &rights),
                 with_texts("git_folders", &plan->git.folders), with_texts("git_frozen", &plan->git.frozen),
                 with_texts("git_settings", &plan->git.settings), with_texts("git_trees", &plan->git.trees),
                 with_texts("git_mediated", &plan->git.mediated), with_fd(setting->streams[2]));
    strings_free(&rights);
    free(socket_path);
}

static bool explain_silence(int complaints, struct error *error)
{
    struct text said = {0};

    BEST_EFFORT(file_read_descriptor(complaints, "", COMPLAINT_LIMIT, &said, NULL));

    char *complaint = cursor_copy(cursor_trim(text_cursor(&said)));
    backend->explain(*complaint ? complaint : "the sandbox exited without an error message", error);
    free(complaint);
    text_free(&said);
    return false;
}

static bool check_from_inside(struct box *box, const struct box_setting *setting, const struct check *check,
                              struct error *error)
{
    uint16_t canary_port = box->plan->canary_port;
    int canary = canary_port ? -1 : listener_open_canary(&canary_port, error);
    struct message reply;

    if (!canary_port)
        return false;
    send_check(box, setting, check, canary_port);

    bool holds = message_expect(box->channel, INIT_TO_LAUNCHER, MESSAGE_READY, &reply, "", error);
    if (!reply.type)
        explain_silence(check->complaints, error);
    box->network = message_take_fd(&reply);
    if (holds)
        box->exit_watch = message_receive_fd(box->channel, INIT_TO_LAUNCHER, MESSAGE_EXIT_WATCH);
    if (holds && box->plan->role == BOX_CALLER)
        box->listener = message_receive_fd(box->channel, INIT_TO_LAUNCHER, MESSAGE_SOCKET);
    message_free(&reply);
    descriptor_close(&canary);
    return holds;
}

static bool start_and_check(struct box *box, const struct box_plan *plan, const struct box_setting *setting,
                            struct error *error)
{
    int complaints[2];

    if (pipe(complaints) != 0)
        return fail_errno(error, "cannot make a pipe");

    struct check check = {.complaints = complaints[0]};
    list_paths(plan, &check.writable, &check.anchors);

    bool has_started = start_sandbox(box, plan, setting, complaints[1], error);
    close(complaints[1]);

    bool holds = has_started && check_from_inside(box, setting, &check, error);
    close(complaints[0]);
    strings_free(&check.writable);
    strings_free(&check.anchors);
    return holds;
}

bool box_build(struct box *box, const struct box_plan *plan, const struct box_setting *setting,
               struct error *error)
{
    bool is_built = check_streams(setting->streams, error) && start_and_check(box, plan, setting, error);

    if (is_built && setting->proxy_channel >= 0)
        is_built = backend->connect(plan, box->network, setting->proxy_channel, &box->helper, error);
    if (box->plan && plan->role != BOX_COMMANDS)
        descriptor_close(&box->network);
    return is_built || fail_within(error, "cannot build the box, so nothing was run");
}

/* Says that the launcher leads the job that is in the foreground. */
static struct member with_terminal(const struct box *box)
{
    return with_flag("has_terminal", box->is_interactive && tcgetpgrp(STDIN_FILENO) == getpid());
}

void box_signal(const struct box *box, int number)
{
    MESSAGE_SEND(box->channel, MESSAGE_SIGNAL, with_count("number", number), with_terminal(box));
}

bool box_start(struct box *box, struct error *error)
{
    const struct box_plan *plan = box->plan;
    bool is_sent = plan->role == BOX_COMMANDS
        ? MESSAGE_SEND(box->channel, MESSAGE_SERVE)
        : MESSAGE_SEND(box->channel, MESSAGE_START, with_texts("command", &plan->command),
                       with_texts("environment", &plan->environment), with_flag("lingers", box->lingers),
                       with_terminal(box));

    return is_sent || fail(error, "the box ended before the command started");
}

void box_end(struct box *box)
{
    char unread[256];
    bool is_listening = true;

    if (!box->plan)
        return;

    shutdown(box->channel, SHUT_WR);
    while (is_listening && descriptor_is_ready(box->channel, TIMEOUT_MS))
        is_listening = read(box->channel, unread, sizeof unread) > 0;
    if (is_listening && box->pid > 0)
        kill(box->pid, SIGKILL);
    process_wait(&box->pid);
    descriptor_await(box->exit_watch);
    descriptor_close(&box->exit_watch);
    descriptor_close(&box->channel);
    descriptor_close(&box->listener);
    descriptor_close(&box->network);
    if (backend->clean_up)
        backend->clean_up(box->plan);
    box->plan = NULL;
}
