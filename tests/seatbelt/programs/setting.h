/* How a test changes the pretend Mac for one run. */
#pragma once

/* A variable of the nearest ancestor that has it, since the launcher starts programs with none of its own.
 * Allocated, or NULL. */
char *setting_find(const char *name);
