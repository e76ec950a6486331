#include "launcher/scan/scope.h"

#include <stdlib.h>
#include <string.h>

const char *scope_tree_of(const struct scope *scope, const char *path)
{
    for (size_t i = 0; i < scope->trees.count; i++)
        if (path_is_within(path, scope->trees.items[i]))
            return scope->trees.items[i];
    return NULL;
}

bool scope_holds(const struct scope *scope, const char *path)
{
    return scope_tree_of(scope, path) != NULL;
}

bool scope_is_granted(const struct scope *scope, const char *path)
{
    return !path_is_within(path, scope->workspace)
        && !(scope->shared_repository && path_is_within(path, scope->shared_repository));
}

void scope_free(struct scope *scope)
{
    free(scope->workspace);
    free(scope->shared_repository);
    strings_free(&scope->trees);
    free(scope->home);
    strings_free(&scope->outside_files);
    strings_free(&scope->outside_info);
    git_obeyed_free(&scope->user);
}
