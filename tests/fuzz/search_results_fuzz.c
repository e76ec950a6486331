/* No reply, query or Location crashes the readers, or leaves a URL that could break a request's head.
 * The first line is the query and the Location. The rest is the reply. */
#include <stdlib.h>
#include <string.h>

#include "proxy/session/search_results.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    struct cursor reply = {(const char *)data, size}, line = {0};
    struct search_results results = {0};
    struct strings query = {0};

    cursor_take_item(&reply, '\n', &line);
    strings_adopt(&query, cursor_copy(line));
    search_results_learn(&results, reply, &query);
    free(search_results_follow(&results, &(struct search_result){"https://a.example/b/c?d"}, line));
    for (size_t i = 0; i < results.added; i++)
        if (strpbrk(results.ring[i].url, " \t\r\n#"))
            abort();
    search_results_free(&results);
    strings_free(&query);
    return 0;
}
