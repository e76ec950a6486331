#include "launcher/home/confined/placing.h"

#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <unistd.h>

#include "launcher/ephemeral/confined/entry.h"
#include "lib/base/memory.h"
#include "lib/base/random.h"
#include "lib/process/process.h"

/* A folder stays while the box has files in it. */
static bool remove_entry(const struct boundary *boundary, const char *entry, struct error *error)
{
    char *path = format_string("%s%s", boundary->home, name_of(entry));
    bool done = path_remove(path, *entry == AS_FOLDER ? AT_REMOVEDIR : 0) || errno != EACCES
        || fail_errno(error, "cannot remove %s", path);

    free(path);
    return done;
}

/* Another start may be doing the same, so a file appears in one step. Sets errno. */
static bool place(char form, const char *source, int folder, const char *name)
{
    mode_t mode = (mode_t)entry_stamp(source).mode;

    if (!mode)
        return true; /* it has gone meanwhile */
    if (form == AS_FOLDER) {
        unlinkat(folder, name, 0);
        return entry_copy(NULL, mode, folder, name) || errno == EEXIST;
    }

    char *token = random_token(), *draft = format_string(".airlock-%s", token);
    bool done =
        (form == AS_LINK ? symlinkat(source, folder, draft) == 0 : entry_copy(source, mode, folder, draft))
        && renameat(folder, draft, folder, name) == 0;
    int cause = errno;

    unlinkat(folder, draft, 0);
    free(draft);
    free(token);
    errno = cause;
    return done;
}

static bool put_entry(const struct boundary *boundary, const char *entry, struct error *error)
{
    char *source = format_string("%s%s", boundary->fake_home, name_of(entry));
    char *path = format_string("%s%s", boundary->home, name_of(entry));
    int folder = path_open_parent(path);
    bool done = (folder >= 0 && place(*entry, source, folder, path_name(path)))
        || fail_errno(error, "cannot copy %s to %s; fix or remove one of the two", source, path);

    descriptor_close(&folder);
    free(path);
    free(source);
    return done;
}

bool placing_run(void *owner, struct text *answer, struct error *error)
{
    const struct placing *placing = owner;

    for (size_t i = 0; i < placing->to_remove.count; i++)
        if (!remove_entry(placing->boundary, placing->to_remove.items[i], error))
            return false;
    for (size_t i = 0; i < placing->to_put.count; i++)
        if (!put_entry(placing->boundary, placing->to_put.items[i], error))
            return false;
    return true;
}
