/* cmocka, the headers that it needs before it, and a repeatable source of choices for property tests. */
#pragma once

#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>
#include <stdint.h>

#include <cmocka.h>
#undef fail /* lib/base/error.h has its own */

/* A number below `bound`. Advances `seed`, which starts as any value but zero. */
static inline size_t choose(uint64_t *seed, size_t bound)
{
    *seed ^= *seed << 13;
    *seed ^= *seed >> 7;
    *seed ^= *seed << 17;
    return *seed % bound;
}
