#include "launcher/home/confined/placing.h"

#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <unistd.h>

#include "launcher/ephemeral/confined/entry.h"
#include "lib/base/file.h"
#include "lib/base/memory.h"
#include "lib/base/random.h"
#include "lib/base/table.h"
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

/* The table leads from each name to its entry. */
static void split(struct cursor rest, struct strings *entries, struct table *by_name)
{
    for (struct cursor entry; cursor_take_item(&rest, '\0', &entry) && cursor_contains(entry, "/");) {
        char *copy = cursor_copy(entry);

        strings_adopt(entries, copy);
        table_put(by_name, cursor_of(name_of(copy)), copy);
    }
}

static bool bring_in_step(const struct placing *placing, struct cursor earlier, struct error *error)
{
    struct strings then = {0}, now = {0};
    struct table then_by_name = {0}, now_by_name = {0};
    bool done = true;

    split(earlier, &then, &then_by_name);
    split(placing->entries, &now, &now_by_name);
    for (size_t i = then.count; done && i-- > 0;) {
        const char *entry = then.items[i], *successor = table_get(&now_by_name, cursor_of(name_of(entry)));

        if (!successor || *successor != *entry)
            done = remove_entry(placing->boundary, entry, error);
    }
    for (size_t i = 0; done && i < now.count; i++) {
        const char *entry = now.items[i], *known = table_get(&then_by_name, cursor_of(name_of(entry)));

        if (!known || strcmp(known, entry) != 0 || !placing->is_in_place(entry, placing->boundary->home))
            done = put_entry(placing->boundary, entry, error);
    }
    strings_free(&then);
    strings_free(&now);
    table_free(&then_by_name, NULL);
    table_free(&now_by_name, NULL);
    return done;
}

bool placing_run(void *owner, struct text *answer, struct error *error)
{
    const struct placing *placing = owner;
    struct text earlier = {0};
    bool done = file_read(placing->record, SIZE_MAX / 2, &earlier, error) || errno == ENOENT;

    done = done && bring_in_step(placing, text_cursor(&earlier), error);
    done = done && file_replace(placing->record, placing->entries, 0600, error);
    text_free(&earlier);
    return done;
}
