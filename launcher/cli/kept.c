#include "launcher/cli/action.h"
#include "launcher/ephemeral/review.h"
#include "lib/base/memory.h"

int action_review(const struct arguments *arguments)
{
    const char *to_apply = arguments_get(arguments, "--apply"), *to_drop = arguments_get(arguments, "--drop");
    const char *id = to_apply ? to_apply : to_drop ? to_drop : arguments_get(arguments, "--diff");
    struct places places = {0};
    struct kept_run run = {0};
    struct error error;
    bool is_whole = true;
    bool done = places_find(&places, NULL, &error) && kept_read(&run, &places, id, &error)
        && kept_lock(&run, &error)
        && (to_drop        ? review_drop(&run, &error)
                : to_apply ? review_apply(&run, &is_whole, &error)
                           : review_diff(&run, &error));

    kept_free(&run);
    places_free(&places);
    return !done ? exit_with(&error) : is_whole ? EXIT_HOLDS : EXIT_DOES_NOT_HOLD;
}

static void add_row(struct text *text, const struct kept_run *run, bool is_in_use)
{
    enum { COMMAND_WIDTH = 60 };
    struct cursor command = cursor_of(run->command);
    char started[32];

    strftime(started, sizeof started, "%F %R", localtime(&run->started));
    text_printf(text, "%s  %s  %-7s ", run->id, started, is_in_use ? "in use" : "kept");
    text_add_printable(text, cursor_of(run->workspace));
    text_add(text, "  ");
    text_add_printable(text, cursor_take_at_most(&command, COMMAND_WIDTH));
    text_add(text, command.size ? "...\n" : "\n");
}

static void add_object(struct text *text, const struct kept_run *run, bool is_in_use)
{
    char started[32];

    strftime(started, sizeof started, "%FT%TZ", gmtime(&run->started));

    const char *const members[][2] = {{"id", run->id},
                                      {"started", started},
                                      {"project", run->project},
                                      {"workspace", run->workspace},
                                      {"command", run->command}};
    text_add(text, text->size ? ",{" : "{");
    for (size_t i = 0; i < COUNT_OF(members); i++) {
        if (!members[i][1])
            continue;
        text_printf(text, "\"%s\":", members[i][0]);
        text_add_json(text, cursor_of(members[i][1]));
        text_add(text, ",");
    }
    text_printf(text, "\"in_use\":%s}", is_in_use ? "true" : "false");
}

static int compare_starts(const void *first, const void *second)
{
    const struct kept_run *a = first, *b = second;

    return (a->started > b->started) - (a->started < b->started);
}

/* Oldest first. */
static void add_runs(struct text *text, const struct places *places, bool as_json)
{
    struct strings ids = {0};

    kept_list(places, &ids);

    struct kept_run *runs = allocate((ids.count + 1) * sizeof *runs);
    for (size_t i = 0; i < ids.count; i++)
        if (!kept_read(&runs[i], places, ids.items[i], NULL))
            runs[i].started = 0;
    qsort(runs, ids.count, sizeof *runs, compare_starts);
    for (struct kept_run *run = runs; run < runs + ids.count; run++) {
        if (run->started && (!places->project || cursor_equals(cursor_of(run->project), places->project)))
            (as_json ? add_object : add_row)(text, run, !kept_lock(run, NULL));
        kept_free(run);
    }
    free(runs);
    strings_free(&ids);
}

int action_kept(const struct arguments *arguments)
{
    bool as_json = arguments_get(arguments, "--json") != NULL;
    struct places places = {0};
    struct text text = {0};
    struct error error;

    if (!places_find(&places, arguments_get(arguments, "--project"), &error)) {
        places_free(&places);
        return exit_with(&error);
    }
    add_runs(&text, &places, as_json);
    if (as_json)
        printf("[%s]\n", text_string(&text));
    else if (text.size)
        fputs(text_string(&text), stdout);
    else
        tell_user("no ephemeral run is kept");
    text_free(&text);
    places_free(&places);
    return EXIT_HOLDS;
}
