#include <string.h>

#include "launcher/cli/action.h"

/* People write -- before a command by habit. */
static size_t first_word(const struct strings *words)
{
    return words->count && strcmp(words->items[0], "--") == 0;
}

static int run_command(const struct arguments *arguments, const struct run_paths *paths,
                       const struct choices *choices, struct run_request *request)
{
    for (size_t i = first_word(&arguments->rest); i < arguments->rest.count; i++)
        strings_add(&request->box.command, arguments->rest.items[i]);
    return run_to_exit(paths, request);
}

int action_exec(const struct arguments *arguments)
{
    if (arguments->rest.count > first_word(&arguments->rest))
        return action_with_choices(arguments, true, run_command);
    tell_user("--exec needs a command: dsh-airlock --exec git status");
    return EXIT_BAD_INPUT;
}
