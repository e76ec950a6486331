/* Reports of denials, in the words of a Mac's kernel. */
#pragma once

#include <stdbool.h>
#include <sys/types.h>

bool system_log_open(void);
/* "Sandbox: cat(412) deny(1) file-read-data /a/b", and the rule's message, which may be NULL, on a second
 * line. */
void system_log_denial(pid_t thread, const char *operation, const char *object, const char *message);
