#include "launcher/removal/removal.h"

#include <errno.h>
#include <fcntl.h>

#include "launcher/os/path.h"
#include "launcher/removal/confined/deleting.h"
#include "lib/process/helper.h"

static bool delete_job(void *path, struct text *answer, struct error *error)
{
    delete_tree(path);
    return true;
}

bool path_remove_tree(const char *path)
{
    struct confinement confinement = {.writable = {(char *[]){(char *)path}, 1}, .walks_folders = true};
    struct stat status;

    if (!path_remove(path, AT_REMOVEDIR) && path_status(path, &status) && S_ISDIR(status.st_mode))
        BEST_EFFORT(helper_do(&(struct helper_job){delete_job, (void *)path, &confinement}, NULL, NULL));
    return path_remove(path, AT_REMOVEDIR) || errno == ENOENT;
}
