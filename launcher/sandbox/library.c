#include "launcher/sandbox/library.h"

#include <stdlib.h>

void library_show(struct box_plan *plan, const char *name)
{
    struct links links = {0};
    char *path =
        name[0] == '/' && plan_access(plan, name) != BOX_READ ? path_resolve(name, &links, NULL) : NULL;

    if (path) {
        plan_set(plan, path, BOX_READ, BOX_FILE);
        plan_add_links(plan, &links);
    }
    links_free(&links);
    free(path);
}
