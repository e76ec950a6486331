/* Chooses what the watchdog may read and write. */
#pragma once

#include "launcher/paths/boundary.h"
#include "launcher/scan/scope.h"
#include "lib/process/confinement.h"

void scope_find(struct scope *scope, const struct boundary *boundary);
/* For a file outside the trees that the watchdog asks for: adds it if no box can have written it, and if it
 * is one of git's that bears on a scan. So a watchdog that was taken over cannot ask for a private key. */
bool scope_add_outside_file(struct scope *scope, const struct boundary *boundary, const char *path);
/* The same for the files that say what a checkout tracks. */
void scope_add_checkout(struct scope *scope, const struct boundary *boundary,
                        const struct git_checkout *checkout);
/* Free it with confinement_free(). */
struct confinement scope_confinement(const struct scope *scope, bool may_write);
