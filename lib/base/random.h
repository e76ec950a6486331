/* The kernel's random bytes. Without them the program ends. */
#pragma once

#include <stddef.h>

void random_bytes(void *bytes, size_t size);
/* 128 bits as hex, allocated. */
char *random_token(void);
