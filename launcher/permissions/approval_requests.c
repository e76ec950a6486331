#include "launcher/permissions/approval_requests.h"

#include <ctype.h>
#include <string.h>

#include <event2/event.h>

#include "launcher/sandbox/backend.h"
#include "lib/base/memory.h"
#include "lib/ipc/message.h"
#include "lib/process/process.h"

enum purpose { FOR_COMMAND, FOR_LINE, FOR_TOOL };

struct approval_request {
    LIST_ENTRY(approval_request) link;
    uint64_t id;
    enum purpose purpose;
    struct caller *caller; /* NULL for a line that is cleared, and awaits its command */
    char *shown;
    struct required_rights required;
};

static void close_approval_request(struct approval_request *request)
{
    LIST_REMOVE(request, link);
    required_rights_free(&request->required);
    free(request->shown);
    free(request);
}

/* Takes over `shown`. */
static struct approval_request *open_approval_request(struct approval_requests *requests,
                                                      struct caller *caller, enum purpose purpose,
                                                      char *shown)
{
    struct approval_request *request = allocate(sizeof *request);
    size_t cleared = 0;

    for (struct approval_request *earlier = LIST_FIRST(&requests->list), *next; earlier; earlier = next) {
        next = LIST_NEXT(earlier, link);
        if (!earlier->caller && ++cleared >= CLEARED_LINE_LIMIT)
            close_approval_request(earlier);
    }
    *request = (struct approval_request){.id = ++requests->last_id, .purpose = purpose, .caller = caller};
    request->shown = shown;
    request->required =
        (struct required_rights){requests->approvals.boundary, &requests->approvals.permissions};
    LIST_INSERT_HEAD(&requests->list, request, link);
    return request;
}

static void refuse(struct approval_request *request, struct error *reason)
{
    fail_within(reason, "the %s did not run", request->purpose == FOR_TOOL ? "tool" : "command");
    if (request->purpose == FOR_COMMAND)
        caller_refuse(request->caller, reason->text);
    else
        caller_reply(request->caller, "refusal", reason->text);
    close_approval_request(request);
}

static void grant(struct approval_request *request)
{
    bool gains = request->required.asked.count || request->required.implied.count;
    struct rights rights = {0};

    if (request->purpose != FOR_COMMAND) {
        caller_reply(request->caller, "refusal", NULL);
    } else {
        if (gains)
            required_rights_grant(&request->required, &rights);
        caller_admit(request->caller, gains ? &rights : NULL);
    }
    rights_free(&rights);
    request->caller = NULL;
    if (request->purpose != FOR_LINE)
        close_approval_request(request);
}

/* Unless it `may_run`, `error` says why not. */
static void put(struct approval_requests *requests, struct approval_request *request, bool may_run,
                struct error *error)
{
    if (may_run && !request->required.asked.count)
        grant(request);
    else if (!may_run
             || !question_ask(requests->channel, request->id, &request->required, request->shown, error))
        refuse(request, error);
}

static bool review(struct approval_requests *requests, struct approval_request *request,
                   const struct strings *words, const char *named_folder, struct error *error)
{
    char *folder = path_resolve(named_folder, NULL, error);
    bool may_run = folder && approvals_review(&requests->approvals, words, folder, &request->required, error);

    free(folder);
    return may_run;
}

static void on_command(void *owner, struct caller *caller, const struct command *command)
{
    struct approval_requests *requests = owner;
    char *shown = question_show_command(requests->approvals.boundary, &command->words, command->folder);
    struct error error;

    for (struct approval_request *cleared = LIST_FIRST(&requests->list); cleared;
         cleared = LIST_NEXT(cleared, link)) {
        if (!cleared->caller && strcmp(cleared->shown, shown) == 0) {
            cleared->caller = caller;
            cleared->purpose = FOR_COMMAND;
            grant(cleared);
            free(shown);
            return;
        }
    }

    struct approval_request *request = open_approval_request(requests, caller, FOR_COMMAND, shown);
    put(requests, request, review(requests, request, &command->words, command->folder, &error), &error);
}

static void on_line(struct approval_requests *requests, struct caller *caller, const char *line,
                    const char *folder, bool is_typed)
{
    struct strings words = {(char *[]){"bash", "-c", (char *)line}, 3};
    struct approval_request *request = open_approval_request(
        requests, caller, FOR_LINE, question_show_command(requests->approvals.boundary, &words, folder));
    struct error error;
    bool may_run = review(requests, request, &words, folder, &error)
        && (!is_typed || !request->required.asked.count
            || fail(&error,
                    "it needs approval, which this running shell cannot be given; the user can start a "
                    "session in Standard mode"));

    put(requests, request, may_run, &error);
}

/* "Always" writes the name as a rule, where it must not read as a pattern. */
static bool is_in_tool_name(uint8_t byte)
{
    return isalnum(byte) || byte == '_' || byte == '-' || byte == '.';
}

static void on_tool(struct approval_requests *requests, struct caller *caller, const char *name,
                    const char *arguments)
{
    struct approval_request *request =
        open_approval_request(requests, caller, FOR_TOOL, format_string("%s %s", name, arguments));
    struct error error;
    bool may_run =
        (cursor_is_all(cursor_of(name), is_in_tool_name) || fail(&error, "its name is not that of a tool"))
        && required_rights_of_tool(&request->required, name, &error);

    put(requests, request, may_run, &error);
}

/* An "always" does not reach dsh's box, which must still read through a command. */
static enum permission read_permission_of_dsh(const struct permissions *permissions, const char *path)
{
    struct ruling ruling = permissions_for_path(permissions, path, RIGHT_READ);

    return ruling.rule && !ruling.rule->line && !ruling.rule->is_preset ? PERMISSION_ASK : ruling.permission;
}

void approval_requests_note_missing(struct approval_requests *requests, const struct rights *rights)
{
    struct stat status;

    rights_free(&requests->missing);
    for (size_t i = 0; i < rights->count && !backend->guards_missing_paths; i++)
        if (!path_status(rights->rules[i].path, &status))
            rights_add(&requests->missing, rights->rules[i].path, 0, rights->rules[i].denied, NULL);
}

/* A command's box is built anew once such a path is there, and dsh's cannot be. Returns NULL where it may. */
static const char *refusal_of_use(const struct rights *missing, const char *path, bool is_search)
{
    struct stat status;

    for (const struct path_rule *rule = missing->rules; rule && rule < missing->rules + missing->count;
         rule++)
        if (is_search ? rule->denied & RIGHT_READ && path_is_within(rule->path, path)
                    && path_status(rule->path, &status)
                      : rule->denied && path_is_within(path, rule->path))
            return "a rule covers a path here that was missing when this run began";
    return NULL;
}

static void on_message(void *owner, struct caller *caller, const struct message *message)
{
    struct approval_requests *requests = owner;
    const cJSON *body = message->body;
    const char *folder = json_string(body, "folder"), *path = json_string(body, "path");

    if (message->type == MESSAGE_TOOL)
        on_tool(requests, caller, json_string(body, "name"), json_string(body, "arguments"));
    else if (message->type == MESSAGE_LINE && folder[0] == '/')
        on_line(requests, caller, json_string(body, "line"), folder, json_flag(body, "is_typed"));
    else if (message->type == MESSAGE_PATH)
        caller_reply(caller, "read",
                     permission_names[read_permission_of_dsh(&requests->approvals.permissions, path)]);
    else if (message->type == MESSAGE_USE)
        caller_reply(caller, "refusal",
                     refusal_of_use(&requests->missing, path, json_flag(body, "is_search")));
    else
        caller_reply(caller, "refusal", "the launcher does not know this request");
}

static void on_gone(void *owner, struct caller *caller)
{
    struct approval_requests *requests = owner;

    for (struct approval_request *request = LIST_FIRST(&requests->list), *next; request; request = next) {
        next = LIST_NEXT(request, link);
        if (request->caller == caller) {
            question_withdraw(requests->channel, request->id);
            close_approval_request(request);
        }
    }
}

static void hang_up(void *owner)
{
    struct approval_requests *requests = owner;

    if (requests->readable)
        event_free(requests->readable);
    requests->readable = NULL;
    descriptor_close(&requests->channel);
}

static void on_answer(evutil_socket_t channel, short what, void *owner)
{
    struct approval_requests *requests = owner;
    cJSON *message = message_receive(channel, PROXY_TO_AUTHORIZER).body;
    struct error error;

    if (!message)
        hang_up(requests);
    for (struct approval_request *request = LIST_FIRST(&requests->list), *next; request; request = next) {
        next = LIST_NEXT(request, link);
        if (!request->caller || (message && request->id != json_count(message, "id")))
            continue;
        if (approvals_take_answer(&requests->approvals, &request->required, message, &error))
            grant(request);
        else
            refuse(request, &error);
    }
    cJSON_Delete(message);
}

static void on_start(void *owner, struct event_base *loop, int proxy_channel)
{
    struct approval_requests *requests = owner;

    requests->channel = question_open_channel(proxy_channel, NULL);
    if (requests->channel >= 0) {
        requests->readable = event_new(loop, requests->channel, EV_READ | EV_PERSIST, on_answer, requests);
        event_add(requests->readable, NULL);
    }
}

struct authorizer approval_requests_authorizer(struct approval_requests *requests)
{
    requests->channel = -1;
    return (struct authorizer){.standing = &requests->approvals.standing,
                               .on_start = on_start,
                               .on_command = on_command,
                               .on_message = on_message,
                               .on_gone = on_gone,
                               .on_stop = hang_up,
                               .owner = requests};
}
