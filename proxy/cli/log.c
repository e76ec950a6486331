#include <time.h>

#include "lib/base/memory.h"
#include "lib/log/reader.h"
#include "lib/log/store.h"
#include "lib/log/wording.h"
#include "proxy/cli/command.h"

enum { FOLLOW_PAUSE_NS = 100 * 1000 * 1000 };

struct listing {
    bool is_json, has_heading;
    struct text row;
};

static void print_record(void *owner, const struct record *record)
{
    struct listing *listing = owner;

    text_resize(&listing->row, 0);
    if (listing->is_json) {
        text_add_printable(&listing->row, cursor_trim(record->line));
        text_add(&listing->row, "\n");
    } else {
        if (!listing->has_heading)
            wording_add_heading(&listing->row);
        listing->has_heading = true;
        wording_add_row(&listing->row, record);
    }
    fputs(text_string(&listing->row), stdout);
}

static bool wait_for_more(void *owner)
{
    if (fflush(stdout) != 0)
        return false;
    nanosleep(&(struct timespec){.tv_nsec = FOLLOW_PAUSE_NS}, NULL);
    return true;
}

static int run(const struct arguments *arguments, const struct places *places)
{
    struct reader_hooks hooks = {print_record, arguments_get(arguments, "--follow") ? wait_for_more : NULL};
    struct listing listing = {.is_json = arguments_get(arguments, "--json") != NULL};
    struct error error;
    char *path =
        arguments->operands.count ? copy_string(arguments->operands.items[0]) : store_newest(places, &error);
    bool done = path && reader_read(path, &hooks, &listing, &error);

    text_free(&listing.row);
    free(path);
    fflush(stdout);
    return done ? EXIT_HOLDS : exit_with(&error);
}

static const struct option_spec options[] = {
    {"--follow", NULL, "go on showing new records until the run ends"},
    OPTION_JSON,
    OPTION_PROJECT,
    {0},
};

const struct command log_command = {
    "log", "[LOG]", 0, 1, "Show a log as a table; by default the newest", options, run,
};
