/* A verdict on a hello must not change with the bytes that follow it. */
#include <stdlib.h>

#include "lib/wire/client_hello.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    struct client_hello hello;
    enum parse_result half = client_hello_parse((struct cursor){(const char *)data, size / 2}, &hello);
    enum parse_result whole = client_hello_parse((struct cursor){(const char *)data, size}, &hello);

    if (half != PARSE_INCOMPLETE && half != whole)
        abort();
    return 0;
}
