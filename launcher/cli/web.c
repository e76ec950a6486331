#include "launcher/cli/action.h"
#include "launcher/dsh/web/setup.h"
#include "launcher/dsh/web/ui.h"

static int serve_ui(const struct arguments *arguments, const struct run_paths *paths,
                    const struct choices *choices, struct run_request *request)
{
    struct ui ui = {paths, arguments->rest.count ? &arguments->rest : NULL};
    struct error error;

    if (arguments_get(arguments, "--setup"))
        return setup_run(paths, choices, request);
    if (!ui_prepare(&ui, choices, request, &error))
        return exit_with(&error);
    action_tell_workspace(arguments, paths);
    return run_to_exit(paths, request);
}

int action_web(const struct arguments *arguments)
{
    return action_with_choices(arguments, false, serve_ui);
}
