#include "lib/ipc/protocol.h"

#include <stdlib.h>

#include "lib/base/memory.h"

#define MESSAGE_NAME(name, word) [MESSAGE_##name] = (word),
const char *const message_type_names[] = {[MESSAGE_NONE] = "", MESSAGE_TYPES(MESSAGE_NAME)};

/* A member is NAME for a string, or NAME:KIND with one of `kinds`. "fd" is a descriptor that comes with the
 * message. What stands in brackets may be missing, and nothing else may be there. */
static const struct rule {
    enum route route;
    enum message_type type;
    const char *members;
} rules[] = {
    /* The proxy serves until the launcher closes the channel. See proxy/cli/launcher_link.h. */
    {LAUNCHER_TO_PROXY, MESSAGE_SETUP,
     "[sockets:texts] [ssh_agent] [model_url] "
     "[allowlist] [rules] [log] [project] [workspace] [model] [reload:flag] [explain:flag] [credential:flag] "
     "[ask:flag] [console:flag] [ui_title] [ui_note] [search] [only_rules:flag] [ui_port:count] "
     "[local_servers:flag] [roots] [registries:texts] [replaced:texts]"},
    {PROXY_TO_LAUNCHER, MESSAGE_READY,
     "log authority registry_keys:json company_roots [company_roots_path] [credential] placeholders:json "
     "command_placeholders:json missing_keys:texts local_ports:json uninspected_ports:json [console] "
     "[ui_url] "
     "[ui_ticket_url]"},
    {PROXY_TO_LAUNCHER, MESSAGE_ERROR, "text"},
    {PROXY_TO_LAUNCHER, MESSAGE_REFUSED, "port:count"}, /* last of all; see proxy/capture/direct.h */
    {PROXY_TO_LAUNCHER, MESSAGE_UNWRITTEN, "text"},     /* likewise; see log_add_unwritten() */
    {LAUNCHER_TO_PROXY, MESSAGE_SECRETS, "secrets:json"},
    {LAUNCHER_TO_PROXY, MESSAGE_BOX, "source offline:flag"},
    {LAUNCHER_TO_PROXY, MESSAGE_LISTEN, "role fd"},
    {LAUNCHER_TO_PROXY, MESSAGE_TICKET, "credential valid:flag"},
    {LAUNCHER_TO_PROXY, MESSAGE_ONLINE, "fd"},
    {LAUNCHER_TO_PROXY, MESSAGE_APPROVALS, "fd"},
    {LAUNCHER_TO_PROXY, MESSAGE_DENIALS, "fd"},
    {LAUNCHER_TO_PROXY, MESSAGE_RECEIPT, "fd"},

    /* Questions about permissions. See proxy/cli/approval_link.h. */
    {AUTHORIZER_TO_PROXY, MESSAGE_ASK, "id:count action [subject] [command] [always]"},
    {AUTHORIZER_TO_PROXY, MESSAGE_WITHDRAW, "id:count"},
    {PROXY_TO_AUTHORIZER, MESSAGE_ANSWER, "id:count answer"},
    {PROXY_TO_AUTHORIZER, MESSAGE_REMEMBER, "id:count"},
    {AUTHORIZER_TO_PROXY, MESSAGE_REMEMBERED, "id:count [failure]"},

    /* A connection to a Linux box's loopback, or a listener on an address in the box, or neither. */
    {PROXY_TO_NETNS_HELPER, MESSAGE_SOCKET, "port:count [listen]"},
    {NETNS_HELPER_TO_PROXY, MESSAGE_SOCKET, "[fd]"},
    /* A box whose network the user has approved, and whether a connection comes from such a box. */
    {PROXY_TO_NETNS_HELPER, MESSAGE_ONLINE, "fd"},
    {PROXY_TO_NETNS_HELPER, MESSAGE_CLIENT, "fd"},
    {NETNS_HELPER_TO_PROXY, MESSAGE_CLIENT, "is_online:flag"},

    /* The console's edits. See proxy/console/allowlist_writer.h. */
    {PROXY_TO_ALLOWLIST_WRITER, MESSAGE_EDIT, "action [pasted] [target] [list] [occurrence:count]"},
    {ALLOWLIST_WRITER_TO_PROXY, MESSAGE_EDITED, "notes:texts"},
    {ALLOWLIST_WRITER_TO_PROXY, MESSAGE_ERROR, "text"},

    /* The launcher's small helpers. */
    {HELPER_TO_PARENT, MESSAGE_READY, "[text]"},
    {HELPER_TO_PARENT, MESSAGE_ERROR, "text [is_bad_input:flag]"},
    {NAMESPACE_HELPER_TO_LAUNCHER, MESSAGE_NAMESPACE, "fd"},
    {NAMESPACE_HELPER_TO_LAUNCHER, MESSAGE_ERROR, "text"},
    {LAUNCHER_TO_BROWSER_HELPER, MESSAGE_OPEN, "words:texts environment:texts"},
    {SECRET_READER_TO_LAUNCHER, MESSAGE_SECRETS, "secrets:json"},
    {SECRET_READER_TO_LAUNCHER, MESSAGE_ERROR, "text"},

    /* The scan of the workspace. See launcher/scan/watchdog.h. */
    {WATCHDOG_TO_LAUNCHER, MESSAGE_NEED_FILES, "paths:texts"},
    {WATCHDOG_TO_LAUNCHER, MESSAGE_SCANNED,
     "git_folders:texts frozen:texts settings:texts tracked:texts sockets:texts fifos:texts worktrees:texts "
     "secret_files:texts tracked_secret_files:texts matches:texts named_files:texts repository:texts "
     "objects:texts alternates:texts includes:texts"},
    {LAUNCHER_TO_WATCHDOG, MESSAGE_WATCH, "has_box:flag settings:texts [fd]"},
    {WATCHDOG_TO_LAUNCHER, MESSAGE_ALARM, "text"},
    {LAUNCHER_TO_WATCHDOG, MESSAGE_FINISH, ""},
    {WATCHDOG_TO_LAUNCHER, MESSAGE_NOTES, "text [is_unfinished:flag]"},
    {WATCHDOG_TO_LAUNCHER, MESSAGE_ERROR, "text"},

    /* A box's first process. See launcher/guest/init.h. */
    {LAUNCHER_TO_INIT, MESSAGE_CHECK,
     "canary_file canary_port:count [socket] [shared_sockets] sockets:texts writable:texts anchors:texts "
     "rights:texts "
     "git_folders:texts git_frozen:texts git_settings:texts git_trees:texts git_mediated:texts fd"},
    {INIT_TO_LAUNCHER, MESSAGE_ERROR, "text"},
    {INIT_TO_LAUNCHER, MESSAGE_READY, "[fd]"},
    {INIT_TO_LAUNCHER, MESSAGE_EXIT_WATCH, "[fd]"},
    {INIT_TO_LAUNCHER, MESSAGE_SOCKET, "fd"},
    {LAUNCHER_TO_INIT, MESSAGE_START, "command:texts environment:texts has_terminal:flag lingers:flag"},
    {LAUNCHER_TO_INIT, MESSAGE_SERVE, ""},
    {LAUNCHER_TO_INIT, MESSAGE_SIGNAL, "number:count has_terminal:flag"},
    {INIT_TO_LAUNCHER, MESSAGE_STOPPED, "number:count"},
    {INIT_TO_LAUNCHER, MESSAGE_ENDED, "status:count number:count"},

    /* dsh's commands. See launcher/broker/broker.h and launcher/guest/supervisor.h. */
    {DSH_TO_BROKER, MESSAGE_COMMAND, "command:texts environment:texts folder is_read_only:flag"},
    {BROKER_TO_DSH, MESSAGE_REFUSED, "text"},
    {BROKER_TO_DSH, MESSAGE_ERROR, "text"},
    {BROKER_TO_INIT, MESSAGE_COMMAND, "command:texts environment:texts folder is_only:flag fd"},
    {BROKER_TO_INIT, MESSAGE_RETIRE, ""},
    {BROKER_TO_DSH, MESSAGE_READY, ""}, /* from the supervisor, which has the connection from then on */
    {DSH_TO_SUPERVISOR, MESSAGE_STREAM, "fd"},
    {DSH_TO_SUPERVISOR, MESSAGE_SIGNAL, "number:count"},
    {SUPERVISOR_TO_DSH, MESSAGE_ENDED, "status:count number:count"},

    /* What dsh's plugins ask. See launcher/approvals/approval_requests.h. */
    {DSH_TO_BROKER, MESSAGE_TOOL, "name arguments"},
    {DSH_TO_BROKER, MESSAGE_LINE, "line folder [is_typed:flag]"},
    {DSH_TO_BROKER, MESSAGE_PATH, "path"},
    {DSH_TO_BROKER, MESSAGE_USE, "path is_search:flag"},
    {BROKER_TO_DSH, MESSAGE_REPLY, "[read]"},

    /* See launcher/reader/readers.h. The reader of requests answers as dsh spoke. */
    {BROKER_TO_READER, MESSAGE_COMMAND, "command:texts folder"},
    {BROKER_TO_READER, MESSAGE_PATH, "path is_search:flag"},
    {BROKER_TO_READER, MESSAGE_USE, "path is_search:flag"},
    {READER_TO_BROKER, MESSAGE_NEEDS, "asked:json implied:json summary"},
    {READER_TO_BROKER, MESSAGE_REPLY, "read"},
    {READER_TO_BROKER, MESSAGE_ERROR, "text"},

    /* What Seatbelt has refused. See launcher/sandbox/macos/denial_reader.h. */
    {DENIAL_READER_TO_LAUNCHER, MESSAGE_READY, ""},
    {DENIAL_READER_TO_LAUNCHER, MESSAGE_ERROR, "text"},
    {DENIAL_READER_TO_LAUNCHER, MESSAGE_DENIED, "read:texts written:texts [failure]"},
    {DENIAL_READER_TO_PROXY, MESSAGE_DENIED, "source port:count [protocol]"},
    {DENIAL_READER_TO_PROXY, MESSAGE_READY, ""},
    {DENIAL_READER_TO_PROXY, MESSAGE_ERROR, "text"},

    /* A run's limits. See launcher/limiter/limiter.h. */
    {LAUNCHER_TO_PROXY, MESSAGE_LIMITS, "tokens:count tells_activity:flag fd"},
    {LIMITER_TO_PROXY, MESSAGE_LIMIT, "name text"},
    {PROXY_TO_LIMITER, MESSAGE_ACTIVE, ""},
    {LIMITER_TO_LAUNCHER, MESSAGE_ALARM, ""},
    {LIMITER_TO_LAUNCHER, MESSAGE_ENDED, "has_group:flag"},
    {LIMITER_TO_LAUNCHER, MESSAGE_ERROR, "text"},
    {LIMITER_TO_SAMPLER, MESSAGE_ASK, "pids:json inits:json refines:flag"},
    {LIMITER_TO_SAMPLER, MESSAGE_ERROR, "text"},
    {SAMPLER_TO_LIMITER, MESSAGE_ANSWER, "rows:json temp:count cpu_us:count"},
    {LIMITER_TO_SIZE_READER, MESSAGE_ASK, ""},
    {SIZE_READER_TO_LIMITER, MESSAGE_SIZE, "bytes:count"},
    {SIZE_READER_TO_LIMITER, MESSAGE_ERROR, "text"},

    /* A git's seccomp listener. See launcher/guest/linux/mediator.h. */
    {GIT_TO_MEDIATOR, MESSAGE_LISTENER, "fd"},
};

static cJSON_bool is_texts(const cJSON *value)
{
    const cJSON *item;

    cJSON_ArrayForEach (item, value)
        if (!cJSON_IsString(item))
            return false;
    return cJSON_IsArray(value);
}

static cJSON_bool is_json(const cJSON *value)
{
    return cJSON_IsArray(value) || cJSON_IsObject(value);
}

static const struct kind {
    const char *name;
    cJSON_bool (*fits)(const cJSON *value);
} kinds[] = {
    {"", cJSON_IsString},   {"texts", is_texts}, {"count", cJSON_IsNumber},
    {"flag", cJSON_IsBool}, {"json", is_json},
};

static bool is_of_kind(const cJSON *value, struct cursor name)
{
    for (size_t i = 0; i < COUNT_OF(kinds); i++)
        if (cursor_equals(name, kinds[i].name))
            return kinds[i].fits(value);
    return false;
}

static bool has_members(const cJSON *body, bool has_descriptor, struct cursor members)
{
    int unexplained = cJSON_GetArraySize(body) - 1 + has_descriptor;

    for (struct cursor member, word; cursor_take_item(&members, ' ', &member);) {
        bool is_optional = cursor_skip(&member, "[");

        member.size -= is_optional;
        cursor_take_item(&member, ':', &word);

        char *name = cursor_copy(word);
        const cJSON *value = json_member(body, name);
        bool is_there = cursor_equals(word, "fd") ? has_descriptor : is_of_kind(value, member);
        free(name);
        if (!is_there && !is_optional)
            return false;
        unexplained -= is_there;
    }
    return unexplained == 0;
}

enum message_type protocol_check(enum route route, const cJSON *body, bool has_descriptor)
{
    struct cursor type = cursor_of(json_string(body, "type"));

    for (const struct rule *rule = rules; rule < rules + COUNT_OF(rules); rule++)
        if (rule->route == route && cursor_equals(type, message_type_names[rule->type]))
            return has_members(body, has_descriptor, cursor_of(rule->members)) ? rule->type : MESSAGE_NONE;
    return MESSAGE_NONE;
}
