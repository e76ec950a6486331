#include "launcher/os/locks.h"

/* Only a capability makes a file immutable, and no access list binds the owner. */
void locks_lift(int folder, const char *name)
{
}
