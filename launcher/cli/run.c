#include "launcher/cli/action.h"
#include "launcher/dsh/invocation.h"
#include "launcher/dsh/launch.h"
#include "launcher/dsh/plugin_command.h"

static int run_dsh(const struct arguments *arguments, const struct run_paths *paths,
                   const struct choices *choices, struct run_request *request)
{
    struct launch launch = {.choices = choices, .words = &arguments->rest};
    struct error error;

    if (invocation_is_plugin_command(&arguments->rest))
        return plugin_command_run(paths, choices, &arguments->rest, request);
    if (!launch_prepare(&launch, paths, request, &error))
        return exit_with(&error);
    if (request->box.runs_commands)
        action_tell_workspace(arguments, paths);
    return run_to_exit(paths, request);
}

static bool only_prints(const char *word)
{
    return cursor_starts_with(cursor_of(word), "--dump-")
        || cursor_is_among(cursor_of(word), (const char *[]){"--help", "-h", NULL});
}

/* However the web UI is asked for, it stands behind the UI proxy. */
int action_run(const struct arguments *arguments)
{
    struct invocation invocation;
    bool serves = invocation_parse(&invocation, &arguments->rest, NULL)
        && cursor_equals(cursor_of(invocation.profile), "web")
        && !(invocation.rest.count && only_prints(invocation.rest.items[0]));
    bool has_options = invocation.rest.count > 0;

    invocation_free(&invocation);
    if (!arguments->rest.count)
        tell_user("--run needs dsh's arguments: dsh-airlock --run headless \"TASK\"");
    else if (invocation_is_plugin_command(&arguments->rest) && arguments_get(arguments, "--ephemeral"))
        tell_user(
            "--ephemeral does not go with dsh plugin, which changes your profile for good; leave it out");
    else if (serves && has_options)
        tell_user("of dsh's options the web UI takes only --patch; set DSH_PORT for its port, and "
                  "DSH_AIRLOCK_NO_BROWSER=1 to open no browser");
    else
        return serves ? action_web(arguments) : action_with_choices(arguments, false, run_dsh);
    return EXIT_BAD_INPUT;
}
