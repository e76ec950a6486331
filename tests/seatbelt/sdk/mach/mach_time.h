#pragma once

#include <mach/mach.h>
#include <stdint.h>

typedef struct {
    uint32_t numer, denom;
} mach_timebase_info_data_t;

kern_return_t mach_timebase_info(mach_timebase_info_data_t *info);
