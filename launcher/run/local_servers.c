#include "launcher/run/local_servers.h"

#include <errno.h>
#include <unistd.h>

#include "launcher/sandbox/macos/busy_ports.h"
#include "lib/base/file.h"
#include "lib/base/memory.h"

static char *setting_path(const struct places *places)
{
    return format_string("%s/local-servers", places->config);
}

bool local_servers_are_saved(const struct places *places)
{
    char *path = setting_path(places);
    bool exists = access(path, F_OK) == 0;

    free(path);
    return exists;
}

bool local_servers_save(const struct places *places, bool are_on, struct error *error)
{
    char *path = setting_path(places);
    bool is_saved = are_on
        ? file_replace(path, cursor_of("While this file exists, runs get --local-servers.\n"), 0600, error)
        : unlink(path) == 0 || errno == ENOENT || fail_errno(error, "cannot remove %s", path);

    free(path);
    return is_saved;
}

bool local_servers_close_ports(struct port_set *closed, const struct box_plan *plan, struct error *error)
{
    /* A server that a rule names may start later, and the rule must still hold. */
    for (size_t i = 0; i < plan->local.count; i++)
        closed->has[plan->local.items[i]] = true;
    if (!busy_ports_find(closed, error))
        return false;
    return !plan->canary_port || closed->has[plan->canary_port]
        || fail(error, "cannot tell which ports this machine's programs use; run without --local-servers");
}
