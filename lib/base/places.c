#include "lib/base/places.h"

#include <ctype.h>
#include <pwd.h>
#include <unistd.h>

#include "lib/base/cursor.h"
#include "lib/base/memory.h"

enum { PROJECT_NAME_LIMIT = 64 };

/* Lower case only: on a Mac's disk, Acme and acme would be one folder. */
static bool is_name_byte(uint8_t byte)
{
    return islower(byte) || isdigit(byte) || byte == '-' || byte == '_' || byte == '.';
}

static bool is_project_name(struct cursor name)
{
    return name.size && name.size <= PROJECT_NAME_LIMIT && isalnum((uint8_t)name.data[0])
        && cursor_is_all(name, is_name_byte);
}

static const char *absolute_path_in(const char *variable)
{
    const char *path = getenv(variable);

    return path && path[0] == '/' ? path : NULL;
}

static char *our_folder(const char *variable, const char *home, const char *usual)
{
    const char *base = absolute_path_in(variable);

    return base ? format_string("%s/dsh-airlock", base) : format_string("%s/%s/dsh-airlock", home, usual);
}

static char *project_folder(const char *shared, const char *project)
{
    return project ? format_string("%s/projects/%s", shared, project) : copy_string(shared);
}

bool places_find(struct places *places, const char *project, struct error *error)
{
    const char *home = absolute_path_in("HOME");
    const struct passwd *user = home ? NULL : getpwuid(getuid());

    *places = (struct places){0};
    if (!home && !user)
        return fail(error, "cannot tell where your home folder is; set HOME");
    if (project && !is_project_name(cursor_of(project)))
        return fail(error,
                    "\"%s\" cannot name a project; use up to %d of a-z, 0-9, dot, - and _, such as acme",
                    project, PROJECT_NAME_LIMIT);
    places->project = copy_string(project);
    places->home = copy_string(home ? home : user->pw_dir);
    places->shared_config = our_folder("XDG_CONFIG_HOME", places->home, ".config");
    places->shared_state = our_folder("XDG_STATE_HOME", places->home, ".local/state");
    places->config = project_folder(places->shared_config, project);
    places->state = project_folder(places->shared_state, project);
    places->allowlist = format_string("%s/allowlist.yaml", places->config);
    places->logs = format_string("%s/logs", places->state);
    return true;
}

void places_free(struct places *places)
{
    free(places->project);
    free(places->home);
    free(places->shared_config);
    free(places->shared_state);
    free(places->config);
    free(places->state);
    free(places->allowlist);
    free(places->logs);
    *places = (struct places){0};
}
