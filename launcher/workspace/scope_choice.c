#include "launcher/workspace/scope_choice.h"

#include "launcher/workspace/shared_repository.h"
#include "lib/base/memory.h"

static bool bears_on_scan(const char *path)
{
    static const char *const names[] = {".git", "commondir", "gitdir", "index", "sharedindex.*", NULL};
    static const char *const keys[] = {"core.*", "extensions.*", "include*.path", "remote.*", "url.*", NULL};
    struct git_config config = {0};
    bool bears = name_matches_any(path_name(path), names);

    if (!bears)
        git_config_read(&config, path);
    for (size_t i = 0; i < config.count; i++)
        bears |= name_matches_any(config.settings[i].key, keys);
    git_config_free(&config);
    return bears;
}

bool scope_add_outside_file(struct scope *scope, const struct boundary *boundary, const char *path)
{
    struct stat status;

    if (!path_is_normal(path) || scope_holds(scope, path) || !boundary_is_trusted(boundary, path)
        || strings_contain(&scope->outside_files, path) || !path_status(path, &status)
        || !S_ISREG(status.st_mode) || !bears_on_scan(path))
        return false;
    strings_add(&scope->outside_files, path);
    return true;
}

void scope_add_checkout(struct scope *scope, const struct boundary *boundary,
                        const struct git_checkout *checkout)
{
    struct strings files = {0};

    strings_printf(&files, "%s/index", checkout->git_folder);
    strings_printf(&files, "%s/commondir", checkout->git_folder);
    strings_printf(&files, "%s/config", checkout->common);
    for (size_t i = 0; i < files.count; i++)
        scope_add_outside_file(scope, boundary, files.items[i]);
    strings_free(&files);
}

/* The watchdog would ask for its files after a whole walk, which it would then have to repeat. */
static void add_repository_above(struct scope *scope, const struct boundary *boundary)
{
    struct git_checkout above = {0};

    if (git_checkout_open_above(&above, scope->workspace))
        scope_add_checkout(scope, boundary, &above);
    if (scope->outside_files.count)
        strings_printf(&scope->outside_info, "%s/info", above.common);
    git_checkout_free(&above);
}

void scope_find(struct scope *scope, const struct boundary *boundary)
{
    struct strings files = {0};
    struct stat status;

    *scope = (struct scope){copy_string(boundary->workspace), git_shared_repository(boundary),
                            .home = copy_string(boundary->user_home)};
    strings_add(&scope->trees, scope->workspace);
    if (scope->shared_repository)
        strings_add(&scope->trees, scope->shared_repository);

    /* A private one will stop the run. */
    for (size_t i = 0; i < boundary->granted.count; i++) {
        const char *path = boundary->granted.items[i];

        if (path_status(path, &status) && S_ISDIR(status.st_mode) && !boundary_is_private(boundary, path))
            strings_add(&scope->trees, path);
    }
    git_user_files(boundary->user_home, &files);
    for (size_t i = 0; i < files.count; i++)
        git_obeyed_add_settings(&scope->user, files.items[i], scope->home);
    strings_free(&files);
    add_repository_above(scope, boundary);
}

struct confinement scope_confinement(const struct scope *scope, bool may_write)
{
    struct confinement confinement = {scope->home, .walks_folders = true};

    strings_add_all(&confinement.readable, &scope->outside_files);
    strings_add_all(may_write ? &confinement.writable : &confinement.readable, &scope->trees);
    if (may_write)
        strings_add_all(&confinement.writable, &scope->outside_info);
    return confinement;
}
