#include "launcher/os/own_program.h"

#include <limits.h>
#include <mach-o/dyld.h>
#include <stdlib.h>

char *own_program(void)
{
    char path[PATH_MAX];

    return _NSGetExecutablePath(path, &(uint32_t){sizeof path}) == 0 ? realpath(path, NULL) : NULL;
}
