/* Any line can be parsed, and no name that a program gives itself hides its attempt to connect. */
#include <stdlib.h>

#include "launcher/sandbox/macos/denial.h"
#include "lib/base/text.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    struct cursor bytes = {(const char *)data, size};
    struct text message = {0}, line = {0};
    struct denial denial;

    if (denial_parse(bytes, "tag", &denial))
        free(denial.path);

    text_add(&message, "Sandbox: ");
    text_add_bytes(&message, bytes);
    text_add(&message, "(7) deny(1) network-outbound remote:*:80\ntag-dsh");
    text_add(&line, "{\"processImagePath\":\"/kernel\",\"senderImagePath\":\"/Sandbox\",\"eventMessage\":");
    text_add_json(&line, text_cursor(&message));
    text_add(&line, "}");
    if (!denial_parse(text_cursor(&line), "tag", &denial) || denial.kind != DENIAL_CONNECT
        || denial.port != 80 || denial.source != SOURCE_DSH || denial.count != 1)
        abort();
    text_free(&message);
    text_free(&line);
    return 0;
}
