/* An answer is never longer than its question and one record, and is never itself taken for a question. */
#include <stdlib.h>

#include "lib/wire/dns.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    struct dns_question question;
    struct text answer = {0};

    if (!dns_parse_question((struct cursor){(const char *)data, size}, &question))
        return 0;
    dns_add_answer(&answer, &question, (struct cursor){"\1\2\3\4", 4});
    if (answer.size > size + 16 || dns_parse_question(text_cursor(&answer), &question))
        abort();
    text_free(&answer);
    return 0;
}
