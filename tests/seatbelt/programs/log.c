/* /usr/bin/log, but only `log stream --style ndjson --predicate TEXT`. */
#include <getopt.h>
#include <poll.h>
#include <stdio.h>
#include <string.h>
#include <sysexits.h>

#include "lib/base/memory.h"
#include "lib/base/text.h"
#include "tests/seatbelt/programs/predicate.h"
#include "tests/seatbelt/programs/setting.h"
#include "tests/seatbelt/protocol.h"

/* The real one prints its heading before it listens, and misses what happens in between. */
enum { DEAF_MS = 10, POLL_MS = 5 };

static int refuse(const char *why)
{
    fprintf(stderr, "log: %s\n", why);
    return EX_USAGE;
}

/* NULL unless the words are those of our one use. */
static const char *find_predicate(int count, char **words)
{
    static const struct option options[] = {
        {"style", required_argument, NULL, 's'}, {"predicate", required_argument, NULL, 'p'}, {0}};
    const char *predicate = NULL, *style = "";

    for (int option; (option = getopt_long(count, words, "", options, NULL)) != -1;) {
        if (option == '?')
            return NULL;
        *(option == 's' ? &style : &predicate) = optarg;
    }
    return optind == count - 1 && strcmp(words[optind], "stream") == 0 && strcmp(style, "ndjson") == 0
        ? predicate
        : NULL;
}

static void print_if_wanted(const struct text *line, const char *predicate)
{
    cJSON *event = json_parse(text_cursor(line), NULL);
    bool is_wanted;

    if (predicate_test(predicate, event, &is_wanted) && is_wanted)
        fputs(text_string(line), stdout);
    cJSON_Delete(event);
}

static _Noreturn void follow(FILE *events, const char *predicate)
{
    struct text line = {0};
    char part[BUFSIZ];

    for (;; poll(NULL, 0, POLL_MS)) {
        for (clearerr(events); fgets(part, sizeof part, events);) {
            text_add(&line, part);
            if (cursor_ends_with(text_cursor(&line), "\n")) {
                print_if_wanted(&line, predicate);
                text_resize(&line, 0);
            }
        }
    }
}

int main(int count, char **words)
{
    const char *predicate = find_predicate(count, words);
    bool ignored;

    if (!predicate)
        return refuse("the stand-in knows only: log stream --style ndjson --predicate TEXT");
    if (!predicate_test(predicate, NULL, &ignored))
        return refuse("Bad predicate (Unable to parse the format string)");
    if (setting_find("STAND_IN_NOT_ADMIN"))
        return refuse("Must be admin to run 'stream' command");

    setvbuf(stdout, NULL, _IOLBF, 0);
    printf("Filtering the log data using \"%s\"\n", predicate);
    poll(NULL, 0, DEAF_MS);

    FILE *events = fopen(SYSTEM_LOG, "re");
    if (!events || fseek(events, 0, SEEK_END) != 0)
        return refuse("Could not open local log store");
    follow(events, predicate);
}
