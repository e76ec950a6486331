/* The one codec between our processes. A message is its size in four bytes and a JSON object, over a blocking
 * Unix stream socket, with at most one descriptor. A string that is not UTF-8 travels as {"base64": TEXT}, so
 * every string arrives byte for byte. */
#pragma once

#include "lib/base/string_list.h"
#include "lib/ipc/protocol.h"

/* A part of a message that is being sent. */
struct member {
    const char *name;
    cJSON *value;
    int fd;
};

/* A NULL text, or a descriptor of -1, is left out. The descriptor stays the caller's. */
struct member with_text(const char *name, const char *text);
struct member with_texts(const char *name, const struct strings *texts);
struct member with_count(const char *name, uint64_t count);
struct member with_flag(const char *name, bool flag);
struct member with_fd(int fd);
/* Takes over the value. */
struct member with_json(const char *name, cJSON *value);

/* MESSAGE_SEND(channel, MESSAGE_SIGNAL, with_count("number", 2)). False, with errno set, if the other end has
 * gone. Never raises SIGPIPE. */
#define MESSAGE_SEND(channel, type, ...)                                                                     \
    message_send(channel, type, (struct member[]){__VA_ARGS__ __VA_OPT__(, ){0}})
/* `members` ends with a zero one. */
bool message_send(int channel, enum message_type type, const struct member *members);
/* `ready` if it `is_done`, else `error` with the text. */
bool message_send_outcome(int channel, bool is_done, const struct error *error);

/* One that has passed protocol_check(): each member that is not optional is there, and of its kind. */
struct message {
    enum message_type type;
    cJSON *body; /* for json_string() and the like */
    int fd;      /* closed on exec; or -1 */
};

/* Waits for one. Free it whatever its type. */
struct message message_receive(int channel, enum route route);
/* The same for the JSON of one that the caller has read. */
struct message message_parse(struct cursor json, enum route route);
/* Waits for one, and fails unless it is of this type: with the text of an `error`, or else with `if_silent`.
 * `message` may be NULL; else free it whatever the result. */
MUST_CHECK bool message_expect(int channel, enum route route, enum message_type type, struct message *message,
                               const char *if_silent, struct error *error);
/* Waits for one, and returns the descriptor that came with it if it is of this type; else -1. */
int message_receive_fd(int channel, enum route route, enum message_type type);

/* Adds a list's strings. */
void message_texts(const struct message *message, const char *name, struct strings *texts);
/* The descriptor becomes the caller's. */
int message_take_fd(struct message *message);
void message_free(struct message *message);
