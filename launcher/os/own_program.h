#pragma once

/* The path of the running program, allocated; or NULL. */
char *own_program(void);
