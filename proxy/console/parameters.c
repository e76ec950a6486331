#include "proxy/console/parameters.h"

#include <string.h>

#include "lib/base/memory.h"
#include "lib/base/text.h"

enum { QUERY_LIMIT = 4096 };

bool parameters_read(struct cursor query, struct parameters *parameters, struct strings *values)
{
    const struct {
        const char *prefix;
        char **value;
    } known[] = {
        {"from=", &parameters->from},
        {"version=", &parameters->version},
        {"rule=", &parameters->rule},
        {"reply=", &parameters->reply},
        {"action=", &parameters->action},
        {"target=", &parameters->target},
        {"id=", &parameters->id},
        {"list=", &parameters->list},
        {"occurrence=", &parameters->occurrence},
    };
    bool is_text = query.size <= QUERY_LIMIT;

    for (struct cursor pair; is_text && cursor_take_item(&query, '&', &pair);) {
        for (size_t i = 0; is_text && i < COUNT_OF(known); i++) {
            struct cursor encoded = pair;
            struct text value = {0};

            if (!cursor_skip(&encoded, known[i].prefix))
                continue;
            is_text = text_add_from_percent(&value, encoded) && cursor_is_utf8(text_cursor(&value))
                && strlen(text_string(&value)) == value.size;
            strings_adopt(values, *known[i].value = text_release(&value));
        }
    }
    return is_text;
}
