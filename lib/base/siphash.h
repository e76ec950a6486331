/* SipHash-2-4, by Aumasson and Bernstein: without the key, nobody can choose inputs that collide. */
#pragma once

#include "lib/base/cursor.h"

uint64_t siphash(const uint64_t key[2], struct cursor bytes);
