/* Landlock can let a box delete in a folder only along with all that is under it, and never the folder alone.
 * So where the rules allow a deletion that Landlock does not, the mediator makes it. */
#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "launcher/guest/linux/mediator.h"

/* A folder cannot be moved away with something in it that cannot be deleted. */
static bool holds_undeletable(const struct rights *rights, const char *folder)
{
    for (size_t i = 0; i < rights->count; i++)
        if (rights->rules[i].denied & RIGHT_DELETE && path_is_within(rights->rules[i].path, folder))
            return true;
    return false;
}

unsigned deleter_rights_at(const struct rights *rights, const char *path)
{
    return path ? rights_at(rights, path, 0) & ~(holds_undeletable(rights, path) ? RIGHT_DELETE : 0) : 0;
}

/* An entry in a folder that is held open. */
struct entry {
    int folder;
    char *path;
    unsigned rights;
};

/* With any slashes at its end, which ask for a folder. */
static const char *name_of(const struct place *place)
{
    const char *name = place->path + strlen(place->path);

    while (name > place->path && name[-1] == '/')
        name--;
    while (name > place->path && name[-1] != '/')
        name--;
    return name;
}

static bool rename_entry(const struct call *call, const struct entry *from, const struct entry *to)
{
    if (!(to->rights & RIGHT_CREATE) || call->flags & ~(RENAME_NOREPLACE | RENAME_EXCHANGE)
        || (call->flags & RENAME_EXCHANGE && !(from->rights & RIGHT_CREATE)))
        return false;

    /* Taking the place of another entry deletes that one. */
    int guard = to->rights & RIGHT_DELETE ? 0 : RENAME_NOREPLACE;
    return renameat2(from->folder, name_of(&call->from), to->folder, name_of(&call->to), call->flags | guard)
        == 0
        || !guard || (errno != EEXIST && errno != EINVAL);
}

bool deleter_make_call(const struct rights *rights, const struct call *call)
{
    struct entry from, to;

    if (call->operation != CALL_DELETE && call->operation != CALL_RENAME)
        return false;
    from.folder = call_resolve(call, &call->from, &from.path);
    from.rights = deleter_rights_at(rights, from.path);
    to.folder = call_resolve(call, &call->to, &to.path);
    to.rights = deleter_rights_at(rights, to.path);
    errno = 0;

    bool is_made = from.rights & RIGHT_DELETE
        && (call->operation == CALL_RENAME
                ? rename_entry(call, &from, &to)
                : unlinkat(from.folder, name_of(&call->from), call->flags) == 0 || errno);
    call_release(from.folder, from.path);
    call_release(to.folder, to.path);
    return is_made;
}
