#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "launcher/approvals/setup.h"
#include "launcher/cli/action.h"
#include "launcher/dsh/migration.h"
#include "launcher/dsh/own_setup.h"
#include "launcher/ephemeral/ephemeral.h"
#include "launcher/home/user_files.h"
#include "launcher/paths/choose.h"
#include "launcher/run/local_servers.h"
#include "launcher/workspace/pending_check.h"
#include "lib/base/memory.h"

static void add_all(struct strings *list, const struct arguments *arguments, const char *name)
{
    for (size_t i = 0; i < arguments->names.count; i++)
        if (strcmp(arguments->names.items[i], name) == 0)
            strings_add(list, arguments->values.items[i]);
}

bool action_read_limits(const struct arguments *arguments, struct limits *limits, struct error *error)
{
    for (size_t i = 0; i < arguments->names.count; i++)
        if (strcmp(arguments->names.items[i], "--limit") == 0
            && !limits_read_option(limits, arguments->values.items[i], error))
            return false;
    return true;
}

/* Free the paths and the request whatever the result. */
static bool begin(const struct arguments *arguments, bool works_here, struct run_paths *paths,
                  struct run_request *request, struct error *error)
{
    struct paths_choice choice = {.project = arguments_get(arguments, "--project"),
                                  .workspace = arguments_get(arguments, "--workspace"),
                                  .git_dir = arguments_get(arguments, "--git-dir"),
                                  .works_here = works_here};

    *request = (struct run_request){.proxy.allowlist = arguments_get(arguments, "--allowlist"),
                                    .proxy.log = arguments_get(arguments, "--log"),
                                    .proxy.asks = arguments_get(arguments, "--ask") != NULL};
    add_all(&request->box.passed, arguments, "--env");
    add_all(&request->box.readable, arguments, "--read");
    add_all(&request->box.published, arguments, "--publish");
    add_all(&request->box.forwards, arguments, "--forward");
    add_all(&request->box.sockets, arguments, "--socket");
    request->box.has_ssh_agent = arguments_get(arguments, "--ssh-agent") != NULL;
    if (!run_paths_choose(paths, &choice, error))
        return false;
    if (!action_read_limits(arguments, &request->limits, error))
        return false;
    request->local_servers =
        arguments_get(arguments, "--local-servers") || local_servers_are_saved(&paths->places);
    pending_checks_finish(paths->places.shared_state);
    return migration_run(paths, error);
}

/* --setup runs no tool, in folders of its own. */
static bool begin_permissions(const struct arguments *arguments, struct permissions_setup *setup,
                              struct run_paths *paths, struct run_request *request, struct error *error)
{
    return arguments_get(arguments, "--setup")
        || permissions_setup_open(setup, &paths->boundary, paths->places.config,
                                  arguments_get(arguments, "--strict") != NULL, request, error);
}

int action_with_request(const struct arguments *arguments, bool works_here,
                        int (*act)(const struct arguments *, const struct run_paths *, struct run_request *))
{
    struct run_request request;
    struct run_paths paths;
    struct error error;
    struct permissions_setup setup = {0};
    bool is_ready = begin(arguments, works_here, &paths, &request, &error)
        && user_files_update(&paths, &error)
        && begin_permissions(arguments, &setup, &paths, &request, &error);
    int status = is_ready ? act(arguments, &paths, &request) : exit_with(&error);

    permissions_setup_close(&setup, EXIT_HOLDS);

    box_request_free(&request.box);
    run_paths_free(&paths);
    return status;
}

void action_tell_workspace(const struct arguments *arguments, const struct run_paths *paths)
{
    const struct boundary *boundary = &paths->boundary;
    const char *workspace = boundary_original(boundary, boundary->workspace);
    char *here = getcwd(NULL, 0);

    if (!arguments_get(arguments, "--workspace") && here && strcmp(here, workspace) != 0)
        tell_user("working in %s; to work in %s", workspace,
                  boundary_is_private(boundary, here) ? "another folder, add --workspace DIR"
                                                      : "this folder instead, add --workspace .");
    free(here);
}

struct typed_choices action_typed_choices(const struct arguments *arguments)
{
    return (struct typed_choices){.model = arguments_get(arguments, "--model"),
                                  .base_url = arguments_get(arguments, "--base-url"),
                                  .search = arguments_get(arguments, "--search"),
                                  .search_url =
                                      arguments->operands.count ? arguments->operands.items[0] : NULL};
}

static bool begin_ephemeral(const struct arguments *arguments, struct ephemeral *ephemeral,
                            struct run_paths *paths, struct run_request *request, struct error *error)
{
    return !arguments_get(arguments, "--ephemeral")
        || ephemeral_begin(ephemeral, paths, request, &arguments->rest,
                           arguments_get(arguments, "--full-copy") != NULL, error);
}

/* Before a run in which dsh's agent works. */
static bool offer_import(const struct arguments *arguments, const struct run_paths *paths,
                         struct error *error)
{
    static const char *const others[] = {"--exec", "--test", "--check", "--setup"};

    for (size_t i = 0; i < COUNT_OF(others); i++)
        if (arguments_get(arguments, others[i]))
            return true;
    return own_setup_offer(paths, error);
}

int action_with_choices(const struct arguments *arguments, bool works_here,
                        int (*act)(const struct arguments *, const struct run_paths *, const struct choices *,
                                   struct run_request *))
{
    struct typed_choices typed = action_typed_choices(arguments);
    struct choices choices = {0};
    struct permissions_setup setup = {0};
    struct ephemeral ephemeral = {0};
    struct run_request request;
    struct run_paths paths;
    struct error error;
    bool is_ready = begin(arguments, works_here, &paths, &request, &error)
        && choices_load(&choices, &paths.places, &typed, &error) && offer_import(arguments, &paths, &error)
        && begin_ephemeral(arguments, &ephemeral, &paths, &request, &error)
        && user_files_update(&paths, &error)
        && begin_permissions(arguments, &setup, &paths, &request, &error);
    char *rules = is_ready ? choices_rules(&choices, &paths.places) : NULL;

    request.proxy.rules = rules;

    int status = is_ready ? act(arguments, &paths, &choices, &request) : exit_with(&error);
    permissions_setup_close(&setup, status);
    ephemeral_free(&ephemeral);
    free(rules);
    choices_free(&choices);
    box_request_free(&request.box);
    run_paths_free(&paths);
    return status;
}
