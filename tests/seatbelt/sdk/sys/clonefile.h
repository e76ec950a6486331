#pragma once

#include <stdint.h>

#define CLONE_NOFOLLOW 0x01
#define CLONE_NOOWNERCOPY 0x02

int clonefile(const char *source, const char *copy, uint32_t flags);
