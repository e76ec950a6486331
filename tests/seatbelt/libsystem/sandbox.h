/* As Apple's libraries have them. */
#pragma once

#include <stdint.h>

/* `parameters` holds a name, its value, the next name, and ends with NULL. On failure errno is EINVAL if the
 * profile was rejected. */
int sandbox_init_with_parameters(const char *profile, uint64_t flags, const char *const parameters[],
                                 char **message);
void sandbox_free_error(char *message);
