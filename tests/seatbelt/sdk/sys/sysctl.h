#pragma once

#include <stddef.h>

#define CTL_KERN 1
#define KERN_PROC 14
#define KERN_PROC_PID 1
#define KERN_PROCARGS2 49

int sysctl(int *name, unsigned length, void *value, size_t *size, void *new_value, size_t new_size);
int sysctlbyname(const char *name, void *value, size_t *size, void *new_value, size_t new_size);
