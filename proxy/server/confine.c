#include "proxy/server/confine.h"

#include <stdlib.h>

#include "lib/base/file.h"
#include "lib/process/confinement.h"

static void add_path(struct strings *paths, const char *path)
{
    char *resolved = path ? realpath(path, NULL) : NULL;

    if (resolved)
        strings_adopt(paths, resolved);
}

/* Saving by rename makes a new file, so the right must be the folder's; and the file may be a link to
 * another. */
static void add_folders_of(struct strings *paths, const char *file)
{
    char *resolved = realpath(file, NULL);
    char *folder = folder_of(file), *real_folder = folder_of(resolved ? resolved : file);

    add_path(paths, folder);
    add_path(paths, real_folder);
    free(real_folder);
    free(folder);
    free(resolved);
}

bool confine_proxy(const struct server *server, struct error *error)
{
    const struct server_settings *settings = &server->settings;
    struct confinement confinement = {settings->places->home, .has_network = true};

    /* A right can be given only to what exists, and a key or the first rule may come later. */
    BEST_EFFORT(folder_make(settings->places->config, NULL));
    add_path(&confinement.readable, settings->places->shared_config);
    add_path(&confinement.readable, settings->places->config);
    add_path(&confinement.readable, tls_system_roots_path());
    add_path(&confinement.readable, policy_upstream(server->policy)->roots_path);
    if (settings->reloads)
        add_folders_of(&confinement.readable, settings->rules.path);
    add_folders_of(&confinement.writable, log_path(server->log));

    bool is_confined = confinement_enforce(&confinement, error);
    confinement_free(&confinement);
    return is_confined || fail_within(error, "the proxy cannot confine itself");
}
