#include "launcher/ephemeral/confined/entry.h"

bool entry_is_opaque(const char *folder)
{
    return false;
}
