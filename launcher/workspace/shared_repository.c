#include "launcher/workspace/shared_repository.h"

#include <string.h>
#include <unistd.h>

#include "launcher/git/checkout.h"
#include "lib/base/file.h"
#include "lib/base/memory.h"

static bool is_worktree(const struct git_checkout *checkout)
{
    char *holder = folder_of(checkout->git_folder), *wanted = format_string("%s/worktrees", checkout->common);
    char *named = git_pointer_in(checkout->git_folder, "gitdir"),
         *pointer = format_string("%s/.git", checkout->work_tree);
    bool is_named = strcmp(holder, wanted) == 0 && named && strcmp(named, pointer) == 0;

    free(pointer);
    free(named);
    free(wanted);
    free(holder);
    return is_named;
}

static bool is_submodule(const struct git_checkout *checkout)
{
    char *path = format_string("%s/config", checkout->git_folder);
    struct git_config config = {0};

    if (strstr(path, "/modules/") && strcmp(checkout->git_folder, checkout->common) == 0)
        git_config_read(&config, path);

    const char *value = git_config_get(&config, "core.worktree");
    char *named = value ? path_resolve_from(checkout->git_folder, cursor_of(value)) : NULL;
    bool is_named = named && strcmp(named, checkout->work_tree) == 0;
    free(named);
    git_config_free(&config);
    free(path);
    return is_named;
}

/* A box can write a .git, so the repository must name the workspace in return, or the user must name it. */
char *git_shared_repository(const struct boundary *boundary)
{
    struct git_checkout checkout;

    if (boundary->git_dir)
        return boundary_resolve(boundary, boundary->git_dir, NULL);
    if (!git_checkout_open(&checkout, boundary->workspace))
        return NULL;

    char *head = format_string("%s/HEAD", checkout.common);
    bool is_shared = !boundary_is_writable(boundary, checkout.common)
        && !boundary_is_private(boundary, checkout.common) && access(head, F_OK) == 0
        && (is_worktree(&checkout) || is_submodule(&checkout));
    char *found = is_shared ? copy_string(checkout.common) : NULL;
    free(head);
    git_checkout_free(&checkout);
    return found;
}
