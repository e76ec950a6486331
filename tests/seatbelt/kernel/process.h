/* What the kernel can learn of another process. Each of these takes the id of any of its threads. */
#pragma once

#include <sys/types.h>

#include "lib/base/text.h"

/* The id of the process as a whole, or 0 once it has gone. */
pid_t process_of(pid_t thread);
/* Adds the name of its program. */
void process_add_name(pid_t thread, struct text *text);
/* Ours to close, or -1. */
int process_copy_descriptor(pid_t thread, int fd);

bool process_read(pid_t thread, uint64_t address, void *bytes, size_t size);
/* Fails if the string does not fit. */
bool process_read_string(pid_t thread, uint64_t address, char *string, size_t size);
