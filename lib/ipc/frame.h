/* For message.c: bytes behind their size, with a descriptor beside them. */
#pragma once

#include "lib/base/text.h"

/* `passed` may be -1. */
bool frame_send(int channel, struct cursor bytes, int passed);
/* Even on failure, `*passed` may become a descriptor. It starts as -1. */
bool frame_receive(int channel, struct text *bytes, int *passed);
