/* No permissions.yaml crashes the reader, or gives the kernel a path that is not absolute. */
#include <stdlib.h>

#include "launcher/permissions/load.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    const struct boundary boundary = {.user_home = "/no/home",
                                      .workspace = "/no/work",
                                      .fake_home = "/no/fake",
                                      .home = "/no/fake/own",
                                      .root = "/no/root"};
    struct yaml_node *root = yaml_parse("fuzz", (struct cursor){(const char *)data, size}, NULL);
    struct permissions permissions = {.file = "fuzz"};
    struct rights rights = {0};
    struct error error;

    if (root && permissions_read(&permissions, &boundary, root, NULL, &error))
        permissions_to_command_rights(&permissions, &rights);
    for (size_t i = 0; i < rights.count; i++)
        if (rights.rules[i].path[0] != '/' || rights.rules[i].allowed & rights.rules[i].denied)
            abort();
    rights_free(&rights);
    permissions_free(&permissions);
    yaml_release(root);
    return 0;
}
