/* A request that passes has a command and a folder, and no variable that could steer the command. */
#include <stdlib.h>

#include "launcher/broker/request.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    static const char *const harmless[] = {
        "NO_COLOR", "TERM", "PAGER", "GIT_PAGER", "PS1", "PROMPT_COMMAND", "BASH_SILENCE_DEPRECATION_WARNING",
        NULL};
    struct message request = message_parse((struct cursor){(const char *)data, size}, DSH_TO_BROKER);
    struct broker_request command = {0};

    if (broker_request_take(&command, &request, NULL) && request.type == MESSAGE_COMMAND) {
        if (!command.words.count || command.path[0] != '/')
            abort();
        for (size_t i = 0; i < command.variables.count; i++) {
            struct cursor variable = cursor_of(command.variables.items[i]), name;

            if (!cursor_take_until(&variable, "=", &name) || !cursor_is_among(name, harmless))
                abort();
        }
    }
    broker_request_free(&command);
    message_free(&request);
    return 0;
}
