#include "proxy/http/answer.h"

#include <ctype.h>
#include <string.h>

#include "lib/base/memory.h"

static const struct {
    unsigned status;
    const char *phrase;
} phrases[] = {
    {200, "OK"},
    {303, "See Other"},
    {400, "Bad Request"},
    {401, "Unauthorized"},
    {403, "Forbidden"},
    {404, "Not Found"},
    {407, "Proxy Authentication Required"},
    {408, "Request Timeout"},
    {413, "Content Too Large"},
    {431, "Request Header Fields Too Large"},
    {502, "Bad Gateway"},
    {503, "Service Unavailable"},
    {504, "Gateway Timeout"},
};

static const char *phrase_of(unsigned status)
{
    for (size_t i = 0; i < COUNT_OF(phrases); i++)
        if (phrases[i].status == status)
            return phrases[i].phrase;
    return "";
}

void answer_add(struct text *output, const struct answer *answer)
{
    text_printf(output,
                "HTTP/1.1 %u %s\r\nContent-Type: %s\r\nContent-Length: %zu\r\nConnection: close\r\n%s\r\n",
                answer->status, phrase_of(answer->status), answer->content_type, answer->body.size,
                answer->headers ? answer->headers : "");
    if (!answer->omits_body)
        text_add_bytes(output, answer->body);
}

/* Between the double quotes of the body, to a shell that was piped it. */
static bool is_inert(uint8_t byte)
{
    return isalnum(byte) || (byte && strchr(" .,:/_-=+@%[]'*", byte));
}

void answer_add_refusal(struct text *output, unsigned status, const char *message, bool omits_body)
{
    struct cursor rest = cursor_of(message);
    struct text body = {0};

    text_add(&body, "{\"error\":{\"message\":\"airlock-proxy: ");
    while (rest.size) {
        text_add_bytes(&body, cursor_take_while(&rest, is_inert));
        if (cursor_skip(&rest, ";"))
            text_add(&body, ",");
        else if (cursor_take_at_most(&rest, 1).size)
            text_add(&body, " ");
    }
    text_add(&body, "\"}}\n");
    answer_add(
        output,
        &(struct answer){status, "application/json",
                         status == 407 ? "Proxy-Authenticate: Basic realm=\"airlock-proxy\"\r\n" : NULL,
                         text_cursor(&body), omits_body});
    text_free(&body);
}
