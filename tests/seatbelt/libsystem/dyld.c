/* The loader's view of this program. */
#include <link.h>
#include <mach-o/dyld.h>
#include <unistd.h>

int _NSGetExecutablePath(char *path, uint32_t *size)
{
    ssize_t length = readlink("/proc/self/exe", path, *size);

    if (length < 0 || length == *size)
        return -1;
    path[length] = '\0';
    return 0;
}

const char *_dyld_get_image_name(uint32_t index)
{
    const struct link_map *image = _r_debug.r_map;

    for (; image && index; index--)
        image = image->l_next;
    return image ? image->l_name : NULL;
}

uint32_t _dyld_image_count(void)
{
    uint32_t count = 0;

    while (_dyld_get_image_name(count))
        count++;
    return count;
}
