#include <sys/xattr.h>

#include "launcher/ephemeral/confined/entry.h"

bool entry_is_opaque(const char *folder)
{
    char value;

    return lgetxattr(folder, "user.overlay.opaque", &value, 1) == 1 && value == 'y';
}
