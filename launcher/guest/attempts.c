#include "launcher/guest/attempts.h"

#include <errno.h>
#include <string.h>

#include "lib/base/memory.h"

const struct attempt *attempt_find(struct cursor name)
{
    const struct attempt *const lists[] = {file_attempts, socket_attempts, process_attempts, dsh_attempts,
                                           platform_attempts};

    for (size_t i = 0; i < COUNT_OF(lists); i++)
        for (const struct attempt *attempt = lists[i]; attempt->name; attempt++)
            if (cursor_equals(name, attempt->name))
                return attempt;
    return NULL;
}

bool attempt_report(bool succeeded, const char *success, struct error *how)
{
    fail(how, "%s", succeeded ? success : strerror(errno));
    return succeeded;
}
