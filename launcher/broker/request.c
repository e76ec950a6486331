#include "launcher/broker/request.h"

#include <ctype.h>
#include <string.h>

#include "launcher/plan/plan.h"
#include "lib/base/memory.h"
#include "lib/base/profile.h"

/* An entry of the table is NAME=VALUE, or NAME= for any value. */
static bool may_set(const struct strings *listed, struct cursor variable)
{
    for (size_t i = 0; i < listed->count; i++)
        if (cursor_ends_with(cursor_of(listed->items[i]), "=")
                ? cursor_starts_with(variable, listed->items[i])
                : cursor_equals(variable, listed->items[i]))
            return true;
    return false;
}

static void take_variables(struct strings *variables, const cJSON *environment)
{
    struct strings listed = {0};
    const cJSON *variable;

    profile_words("environment.txt", "shell", &listed);
    cJSON_ArrayForEach (variable, environment)
        if (may_set(&listed, cursor_of(variable->valuestring)))
            strings_add(variables, variable->valuestring);
    strings_free(&listed);
}

/* "Always" writes the name as a rule, where it must not read as a pattern. */
static bool is_in_tool_name(uint8_t byte)
{
    return isalnum(byte) || byte == '_' || byte == '-' || byte == '.';
}

bool broker_request_take(struct broker_request *request, const struct message *message, struct error *error)
{
    const cJSON *body = message->body;
    char *name = (char *)json_string(body, "name"), *line = (char *)json_string(body, "line");

    *request = (struct broker_request){
        .type = message->type,
        .path = copy_string(json_string(body, json_member(body, "path") ? "path" : "folder")),
        .is_read_only = json_flag(body, "is_read_only"),
        .is_typed = json_flag(body, "is_typed"),
        .is_search = json_flag(body, "is_search")};
    switch (message->type) {
    case MESSAGE_PATH:
    case MESSAGE_USE:
        return true;
    case MESSAGE_TOOL:
        strings_add(&request->words, name);
        strings_add(&request->words, json_string(body, "arguments"));
        return (strlen(name) <= TOOL_NAME_LIMIT && cursor_is_all(cursor_of(name), is_in_tool_name))
            || fail(error, "the tool did not run: its name is not that of a tool");
    case MESSAGE_LINE:
        strings_add_all(&request->words, &(struct strings){(char *[]){"bash", "-c", line}, 3});
        break;
    default:
        message_texts(message, "command", &request->words);
        take_variables(&request->variables, json_member(body, "environment"));
    }
    return (request->words.count && request->path[0] == '/') || fail(error, "the request is malformed");
}

bool broker_request_send(const struct broker_request *command, int box, const struct strings *environment,
                         bool is_only, int client)
{
    struct box_plan own = {0};

    strings_add_all(&own.environment, environment);
    for (size_t i = 0; i < command->variables.count; i++)
        plan_set_variable(&own, command->variables.items[i]);

    bool is_sent =
        MESSAGE_SEND(box, MESSAGE_COMMAND, with_texts("command", &command->words),
                     with_texts("environment", &own.environment), with_text("folder", command->path),
                     with_flag("is_only", is_only), with_fd(client));
    plan_free(&own);
    return is_sent;
}

void broker_request_free(struct broker_request *request)
{
    strings_free(&request->words);
    strings_free(&request->variables);
    free(request->path);
}
