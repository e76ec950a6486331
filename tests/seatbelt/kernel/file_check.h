/* Asks the profile about a file, in a Mac's terms where Linux's differ: /dev/pts/3 is /dev/ttys003, a file in
 * /dev/shm is a semaphore or shared memory, and what only Linux programs need is not judged. */
#pragma once

#include "tests/seatbelt/kernel/lookup.h"

/* As call_check() and call_is_allowed(). */
int file_check(const struct call *call, const char *operation, const struct file *file);
int file_check_ioctl(const struct call *call, const struct file *file, uint32_t command);
bool file_is_allowed(const struct call *call, const char *operation, const struct file *file);
