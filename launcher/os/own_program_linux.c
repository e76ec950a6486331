#include "launcher/os/own_program.h"

#include <stdlib.h>

char *own_program(void)
{
    return realpath("/proc/self/exe", NULL);
}
