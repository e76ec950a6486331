#include "lib/base/embedded.h"

#include <string.h>

const char *embedded_find(const char *path)
{
    const struct embedded_file *file = embedded_files;

    while (file->path && strcmp(file->path, path) != 0)
        file++;
    return file->content;
}
