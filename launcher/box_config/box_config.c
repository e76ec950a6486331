#include "launcher/box_config/box_config.h"

#include <string.h>
#include <unistd.h>

#include "launcher/box_config/environment.h"
#include "launcher/box_config/sockets.h"
#include "lib/base/file.h"
#include "lib/base/memory.h"
#include "lib/ipc/message.h"

static bool is_offline(const struct box_config *config)
{
    return config->rules.rights && config->rules.rights->is_offline;
}

static void add_passed(struct box_plan *plan, const struct box_config *config)
{
    for (size_t i = 0; i < config->passed->count; i++) {
        const char *assignment = config->passed->items[i];
        char *name = cursor_copy((struct cursor){assignment, strcspn(assignment, "=")});

        /* A rule of the user's names this key, and it has not been stored. */
        if (!json_member(json_member(config->ready, "placeholders"), name))
            plan_set_variable(plan, assignment);
        else if (plan->role != BOX_COMMANDS)
            tell_user("%s is a key, so the box gets a placeholder; store it with --set-key", name);
        free(name);
    }
}

bool box_config_complete(struct box_plan *plan, const struct box_config *config, struct error *error)
{
    if (is_offline(config))
        plan->uninspected.count = 0;
    backend->complete(plan);
    environment_plan(plan, config->rules.boundary, config->request, config->ready, config->rules.report,
                     config->tools);
    add_passed(plan, config);
    if (!path_rules_apply(plan, &config->rules, error))
        return false;
    if (backend->adapt && !backend->adapt(plan, &config->rules.report->git, error))
        return false;
    sockets_show(plan);
    plan_settle(plan);
    return true;
}

bool box_config_choose_port(struct box_plan *plan, const struct box_config *config, int proxy_channel,
                            struct error *error)
{
    if (!MESSAGE_SEND(proxy_channel, MESSAGE_BOX,
                      with_text("source", plan->role == BOX_CALLER ? "dsh" : "command"),
                      with_flag("offline", is_offline(config))))
        return fail(error, "the proxy has ended");
    return backend->choose_port(plan, proxy_channel, error);
}

static char *find_program(const void *boundary, const char *name)
{
    return boundary_find_program(boundary, name);
}

char *box_config_canary_file(const struct boundary *boundary)
{
    return format_string("%s/canary", boundary->state);
}

bool box_config_build(struct box *box, const struct box_plan *plan, const struct boundary *boundary,
                      struct box_setting setting, struct error *error)
{
    char *canary = box_config_canary_file(boundary);

    setting.canary_file = canary;
    setting.finder = (struct program_finder){find_program, boundary};

    bool built =
        (access(canary, R_OK) == 0 || file_replace(canary, cursor_of("No box can read this.\n"), 0600, error))
        && box_build(box, plan, &setting, error);
    free(canary);
    return built;
}
