#pragma once

#include <stddef.h>
#include <stdint.h>

#define ATTR_BIT_MAP_COUNT 5
#define ATTR_CMN_FLAGS 0x00040000
#define FSOPT_NOFOLLOW 0x01

struct attrlist {
    uint16_t bitmapcount, reserved;
    uint32_t commonattr, volattr, dirattr, fileattr, forkattr;
};

int setattrlistat(int folder, const char *path, void *list, void *values, size_t size, uint32_t options);
