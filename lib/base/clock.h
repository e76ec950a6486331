#pragma once

#include <stdint.h>

/* Milliseconds on a clock that never goes back. */
uint64_t clock_ms(void);
