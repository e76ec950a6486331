#include "lib/log/source.h"

static const char *const names[SOURCES] = {[SOURCE_DSH] = "dsh", [SOURCE_COMMAND] = "command"};

const char *source_name(enum source source)
{
    return names[source];
}

enum source source_named(struct cursor name)
{
    for (enum source source = SOURCE_DSH; name.size && source < SOURCES; source++)
        if (cursor_equals(name, names[source]))
            return source;
    return SOURCE_UNKNOWN;
}
