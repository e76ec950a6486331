#include "launcher/cli/action.h"
#include "launcher/dsh/own_setup.h"

static int import(const struct arguments *arguments, const struct run_paths *paths,
                  struct run_request *request)
{
    struct error error;

    return own_setup_import(paths, &error) ? EXIT_HOLDS : exit_with(&error);
}

int action_import(const struct arguments *arguments)
{
    return action_with_request(arguments, false, import);
}
