#pragma once

#include <stdint.h>

/* Milliseconds on a clock that never goes back. */
uint64_t clock_ms(void);
/* Microseconds of CPU time that this process has used. */
uint64_t clock_cpu_us(void);
