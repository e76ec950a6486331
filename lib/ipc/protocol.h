/* What our processes may say to one another. protocol.c is the whole table; docs/architecture.md has the
 * picture. */
#pragma once

#include "lib/base/json.h"

/* Where the UI proxy listens unless `setup` names a port, or this one is taken. */
enum { UI_PROXY_USUAL_PORT = 3080 };

/* Who speaks to whom. A receiver names the route, and gets only what may come on it. */
enum route {
    LAUNCHER_TO_PROXY, /* the broker and the netns helper speak on it too, one at a time */
    PROXY_TO_LAUNCHER,
    AUTHORIZER_TO_PROXY,
    PROXY_TO_AUTHORIZER,
    PROXY_TO_NETNS_HELPER,
    NETNS_HELPER_TO_PROXY,
    PROXY_TO_ALLOWLIST_WRITER,
    ALLOWLIST_WRITER_TO_PROXY,
    HELPER_TO_PARENT, /* from a helper that only reports how it went */
    NAMESPACE_HELPER_TO_LAUNCHER,
    LAUNCHER_TO_BROWSER_HELPER,
    LAUNCHER_TO_WATCHDOG,
    WATCHDOG_TO_LAUNCHER,
    SECRET_READER_TO_LAUNCHER,
    LAUNCHER_TO_INIT,
    INIT_TO_LAUNCHER,
    BROKER_TO_INIT,
    DSH_TO_BROKER,
    BROKER_TO_DSH,
    BROKER_TO_READER,
    READER_TO_BROKER,
    DSH_TO_SUPERVISOR,
    SUPERVISOR_TO_DSH,
    GIT_TO_MEDIATOR,
    DENIAL_READER_TO_LAUNCHER,
    DENIAL_READER_TO_PROXY,
    LIMITER_TO_LAUNCHER,
    LIMITER_TO_PROXY,
    LIMITER_TO_SAMPLER,
    LIMITER_TO_SIZE_READER,
    SAMPLER_TO_LIMITER,
    PROXY_TO_LIMITER,
    SIZE_READER_TO_LIMITER,
};

/* X(NAME, its "type" on the wire), in the order of the alphabet. */
/* clang-format off */
#define MESSAGE_TYPES(X) \
    X(ACTIVE, "active") \
    X(ALARM, "alarm") \
    X(ANSWER, "answer") \
    X(APPROVALS, "approvals") \
    X(ASK, "ask") \
    X(BOX, "box") \
    X(CHECK, "check") \
    X(COMMAND, "command") \
    X(DENIALS, "denials") \
    X(DENIED, "denied") \
    X(EDIT, "edit") \
    X(EDITED, "edited") \
    X(ENDED, "ended") \
    X(ERROR, "error") \
    X(EXIT_WATCH, "exit_watch") \
    X(FINISH, "finish") \
    X(LIMIT, "limit") \
    X(LIMITS, "limits") \
    X(LINE, "line") \
    X(LISTEN, "listen") \
    X(LISTENER, "listener") \
    X(NAMESPACE, "namespace") \
    X(NEEDS, "needs") \
    X(NEED_FILES, "need_files") \
    X(NOTES, "notes") \
    X(OPEN, "open") \
    X(PATH, "path") \
    X(READY, "ready") \
    X(RECEIPT, "receipt") \
    X(REFUSED, "refused") \
    X(REMEMBER, "remember") \
    X(REMEMBERED, "remembered") \
    X(REPLY, "reply") \
    X(RETIRE, "retire") \
    X(SCANNED, "scanned") \
    X(SECRETS, "secrets") \
    X(SERVE, "serve") \
    X(SETUP, "setup") \
    X(SIGNAL, "signal") \
    X(SIZE, "size") \
    X(SOCKET, "socket") \
    X(START, "start") \
    X(STOPPED, "stopped") \
    X(STREAM, "stream") \
    X(TICKET, "ticket") \
    X(ONLINE, "online") \
    X(CLIENT, "client") \
    X(TOOL, "tool") \
    X(UNWRITTEN, "unwritten") \
    X(USE, "use") \
    X(WATCH, "watch") \
    X(WITHDRAW, "withdraw")
/* clang-format on */

#define MESSAGE_ENUMERATOR(name, word) MESSAGE_##name,
/* MESSAGE_NONE stands for a channel that has closed, and for all that the table does not allow. */
enum message_type { MESSAGE_NONE, MESSAGE_TYPES(MESSAGE_ENUMERATOR) MESSAGE_TYPE_COUNT };

extern const char *const message_type_names[MESSAGE_TYPE_COUNT];

/* The type of a message that may come on this route as it is, with a descriptor or without. */
enum message_type protocol_check(enum route route, const cJSON *body, bool has_descriptor);
