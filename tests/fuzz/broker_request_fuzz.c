/* A request that passes has a command and a folder, and no variable that could steer the command. */
#include <stdlib.h>

#include "launcher/broker/request.h"
#include "lib/base/text.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    static const char *const harmless[] = {
        "NO_COLOR", "TERM", "PAGER", "GIT_PAGER", "PS1", "PROMPT_COMMAND", "BASH_SILENCE_DEPRECATION_WARNING",
        NULL};
    struct request request = {0};
    struct text framed = {0};

    request_parse(&request, (struct cursor){(const char *)data, size}, NULL);
    request_free(&request);
    text_add_bytes(&framed, (struct cursor){(const char *)&(uint32_t){size}, sizeof(uint32_t)});
    text_add_bytes(&framed, (struct cursor){(const char *)data, size});
    if (request_parse(&request, text_cursor(&framed), NULL) == PARSE_DONE && request.is_command) {
        if (!request.command.words.count || request.command.folder[0] != '/')
            abort();
        for (size_t i = 0; i < request.command.variables.count; i++) {
            struct cursor variable = cursor_of(request.command.variables.items[i]), name;

            if (!cursor_take_until(&variable, "=", &name) || !cursor_is_among(name, harmless))
                abort();
        }
    }
    request_free(&request);
    text_free(&framed);
    return 0;
}
