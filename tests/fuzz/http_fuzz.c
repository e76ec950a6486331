/* A head that we accept must, written out again, be read the same; and no body may upset its reader. */
#include <stdlib.h>

#include "lib/wire/http_body.h"
#include "lib/wire/websocket.h"
#include "proxy/http/message.h"

static void read_message(struct cursor input,
                         enum parse_result (*parse)(struct cursor, struct http_head *, struct error *))
{
    struct http_head head, again;
    struct http_body body;
    struct text written = {0};
    struct cursor content;

    if (parse(input, &head, NULL) != PARSE_DONE)
        return;
    message_remove_hop_headers(&head);
    message_add_head(&written, &head);
    if (written.size <= HTTP_HEAD_LIMIT
        && (parse(text_cursor(&written), &again, NULL) != PARSE_DONE || again.count != head.count
            || again.size != written.size))
        abort();
    text_free(&written);
    cursor_take_at_most(&input, head.size);
    if (head.status ? http_body_of_response(&head, false, &body, NULL)
                    : http_body_of_request(&head, &body, NULL))
        while (http_body_take(&body, &input, &content, NULL) && content.size)
            continue;
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    struct cursor input = {(const char *)data, size};

    read_message(input, http_parse_request);
    read_message(input, http_parse_response);
    websocket_take_frame(&input, &(struct websocket_frame){0});
    return 0;
}
