#include "launcher/box_config/sockets.h"

#include <dirent.h>
#include <stdlib.h>

#include "lib/base/memory.h"

enum { SOCKET_LIMIT = 16 };

static bool is_socket(const char *path)
{
    struct stat status;

    return path_status(path, &status) && S_ISSOCK(status.st_mode);
}

char *sockets_first_in(const char *folder)
{
    DIR *listing = opendir(folder);
    char *found = NULL;

    for (const struct dirent *entry; listing && !found && (entry = readdir(listing));)
        if (entry->d_type == DT_SOCK)
            found = format_string("%s/%s", folder, entry->d_name);
    if (listing)
        closedir(listing);
    return found;
}

/* Postgres's clients name the folder, so people will too. */
static bool check_socket(const char *name, const char *path, const struct boundary *boundary,
                         struct error *error)
{
    struct stat status;

    if (!path_status(path, &status))
        return fail_errno(error, "cannot use the socket %s; start its server first", name);
    if (S_ISSOCK(status.st_mode))
        return !boundary_is_private(boundary, path) || boundary_is_writable(boundary, path)
            || fail(error, "%s lies in a folder that no box may see; have its server listen elsewhere", name);

    char *inner = sockets_first_in(path);
    fail(error, "%s is not a Unix socket; name the socket itself%s%s", name, inner ? ", such as " : "",
         inner ? inner : "");
    free(inner);
    return false;
}

static bool add_socket(struct box_sockets *sockets, const char *name, const struct boundary *boundary,
                       struct error *error)
{
    char *path = boundary_trace(boundary, name, &sockets->links, error);

    if (!path)
        return false;
    strings_adopt(&sockets->paths, path);
    return check_socket(name, path, boundary, error);
}

bool sockets_find(struct box_sockets *sockets, const struct box_request *request,
                  const struct boundary *boundary, struct error *error)
{
    const char *agent = getenv("SSH_AUTH_SOCK");

    if (request->sockets.count > SOCKET_LIMIT)
        return fail(error, "--socket can be given at most %d times", SOCKET_LIMIT);
    for (size_t i = 0; i < request->sockets.count; i++)
        if (!add_socket(sockets, request->sockets.items[i], boundary, error))
            return false;
    if (!request->has_ssh_agent)
        return true;
    if (!agent || !*agent)
        return fail(error,
                    "--ssh-agent needs an agent, and SSH_AUTH_SOCK names none; start one with: eval "
                    "\"$(ssh-agent)\" && ssh-add");
    if (!add_socket(sockets, agent, boundary, error))
        return fail_within(error, "SSH_AUTH_SOCK");
    sockets->ssh_agent = sockets->paths.items[sockets->paths.count - 1];
    return true;
}

void sockets_free(struct box_sockets *sockets)
{
    strings_free(&sockets->paths);
    links_free(&sockets->links);
}

/* Since the run began, a socket may have gone, or become something that the user has not offered. */
void sockets_show(struct box_plan *plan)
{
    const struct box_sockets *sockets = &plan->sockets;

    for (size_t i = 0; i < sockets->paths.count; i++)
        if (is_socket(sockets->paths.items[i]))
            plan_set(plan, sockets->paths.items[i], BOX_READ, BOX_SPECIAL);
    plan_add_links(plan, &sockets->links);
    if (sockets->ssh_agent) {
        char *assignment = format_string("SSH_AUTH_SOCK=%s", sockets->ssh_agent);

        plan_set_variable(plan, assignment);
        free(assignment);
    }
}
