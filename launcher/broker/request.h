/* The gate between what dsh has sent and the broker. Only this file looks into such a message. */
#pragma once

#include "lib/ipc/message.h"

enum { TOOL_NAME_LIMIT = 256 };

/* What dsh wants; launcher/approvals/approval_requests.h explains all but a command. The words are hostile,
 * but they are exactly what will run. */
struct broker_request {
    enum message_type type;
    /* A command, of at least one word; a line, as bash -c LINE; or a tool's plain name and its arguments. */
    struct strings words;
    char *path; /* the absolute folder of a command or line; or what a `path` or `use` is about */
    struct strings variables; /* the few that dsh may set; see profiles/environment.txt */
    bool is_read_only;        /* whatever it is granted, the command can change only the temp folder */
    bool is_typed, is_search;
};

/* Takes a message that has come by DSH_TO_BROKER. Free the request whatever the result. */
MUST_CHECK bool broker_request_take(struct broker_request *request, const struct message *message,
                                    struct error *error);
/* Orders a box whose variables are `environment` to run a command for `client`. Sets errno. */
MUST_CHECK bool broker_request_send(const struct broker_request *command, int box,
                                    const struct strings *environment, bool is_only, int client);
void broker_request_free(struct broker_request *request);
