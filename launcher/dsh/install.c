#include "launcher/dsh/install.h"

#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "lib/base/file.h"
#include "lib/base/json.h"
#include "lib/base/memory.h"

#define PACKAGE "@deepseek-ai/dsh"
#define REMEDY "run dsh-airlock-get-dsh, or ./install.sh in a checkout"

enum { MANIFEST_LIMIT = 1 << 20 };

static bool read_manifest(struct install *install, struct error *error)
{
    char *path = format_string("%s/" PACKAGE "/package.json", install->modules);
    struct text content = {0};
    cJSON *manifest =
        file_read(path, MANIFEST_LIMIT, &content, NULL) ? json_parse(text_cursor(&content), NULL) : NULL;
    const char *script = json_string(json_member(manifest, "bin"), "dsh");

    install->version = copy_string(json_string(manifest, "version"));
    if (script && install->version)
        install->script = format_string("%s/" PACKAGE "/%s", install->modules, script);
    else
        fail(error, "%s is missing or damaged; " REMEDY, path);
    cJSON_Delete(manifest);
    text_free(&content);
    free(path);
    return install->script != NULL;
}

bool install_find_dsh(struct install *install, const char *root, struct error *error)
{
    char *modules = format_string("%s/dsh/node_modules", root);

    *install = (struct install){.modules = realpath(modules, NULL)};
    free(modules);
    return install->modules ? read_manifest(install, error)
                            : fail(error, "dsh is not installed in %s; " REMEDY, root);
}

char *install_find_node(const struct boundary *boundary, struct error *error)
{
    const char *named = getenv("DSH_AIRLOCK_NODE");
    char *node;

    if (named && *named) {
        node = strchr(named, '/') ? copy_string(named) : boundary_find_program(boundary, named);
        fail(error, "DSH_AIRLOCK_NODE is %s, which is not a program; point it at Node, or unset it", named);
    } else {
        node = format_string("%s/node", boundary->root);
        if (!file_is_program(node)) {
            free(node);
            node = boundary_find_program(boundary, "node");
        }
        fail(error, "dsh needs Node.js, and there is none; " REMEDY);
    }

    char *resolved = node && file_is_program(node) ? boundary_resolve(boundary, node, error) : NULL;
    free(node);
    return resolved;
}

bool install_find(struct install *install, const struct boundary *boundary, struct error *error)
{
    if (!install_find_dsh(install, boundary->root, error))
        return false;
    if (boundary_is_writable(boundary, install->modules))
        return fail(error, "the box could rewrite dsh, which is in %s; choose another workspace",
                    install->modules);
    install->node = install_find_node(boundary, error);
    return install->node != NULL;
}

void install_free(struct install *install)
{
    free(install->node);
    free(install->modules);
    free(install->script);
    free(install->version);
}
