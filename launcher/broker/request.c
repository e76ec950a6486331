#include "launcher/broker/request.h"

#include <string.h>

#include "lib/base/memory.h"
#include "lib/base/profile.h"
#include "lib/base/text.h"

/* An entry of the table is NAME=VALUE, or NAME= for any value. */
static void keep_listed(const struct strings *variables, struct strings *kept)
{
    struct strings listed = {0};

    profile_words("environment.txt", "shell", &listed);
    for (size_t i = 0; i < listed.count; i++) {
        const char *entry = listed.items[i];
        bool takes_any = cursor_ends_with(cursor_of(entry), "=");

        for (size_t j = 0; j < variables->count; j++) {
            struct cursor variable = cursor_of(variables->items[j]);

            if (takes_any ? cursor_starts_with(variable, entry) : cursor_equals(variable, entry)) {
                strings_add(kept, variables->items[j]);
                break;
            }
        }
    }
    strings_free(&listed);
}

static bool read_command(struct command *command, const struct message *message)
{
    struct strings variables = {0};

    message_texts(message, "command", &command->words);
    message_texts(message, "environment", &variables);
    keep_listed(&variables, &command->variables);
    strings_free(&variables);
    command->folder = copy_string(json_string(message->body, "folder"));
    command->is_read_only = json_flag(message->body, "is_read_only");
    return command->words.count && command->folder[0] == '/';
}

enum parse_result request_parse(struct request *request, struct cursor input, struct error *error)
{
    struct cursor head;
    uint32_t size;

    if (!cursor_take(&input, sizeof size, &head))
        return PARSE_INCOMPLETE;
    memcpy(&size, head.data, sizeof size);
    if (size > REQUEST_LIMIT) {
        fail(error, "the command and its variables are too long; put it in a file, and run that");
        return PARSE_TOO_LARGE;
    }
    if (input.size < size)
        return PARSE_INCOMPLETE;
    if (input.size == size)
        request->message = message_parse(input, DSH_TO_BROKER);
    request->is_command = request->message.type == MESSAGE_COMMAND;
    if (request->message.type && (!request->is_command || read_command(&request->command, &request->message)))
        return PARSE_DONE;
    fail(error, "the request is malformed");
    return PARSE_MALFORMED;
}

void request_free(struct request *request)
{
    cJSON_Delete(request->message.body);
    strings_free(&request->command.words);
    strings_free(&request->command.variables);
    free(request->command.folder);
    *request = (struct request){0};
}
