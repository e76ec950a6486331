#include "lib/policy/draft.h"

#include <errno.h>
#include <sys/stat.h>
#include <unistd.h>

#include "lib/base/embedded.h"
#include "lib/base/file.h"
#include "lib/base/memory.h"
#include "lib/base/yaml.h"

/* The folder is what is locked, since each edit replaces the file. */
static bool lock_folder(struct draft *draft, struct error *error)
{
    char *folder = folder_of(draft->path);

    draft->lock = folder_lock(folder, error);
    free(folder);
    return draft->lock >= 0;
}

static void fill_if_blank(struct draft *draft)
{
    if (cursor_trim(text_cursor(&draft->content)).size == 0) {
        text_resize(&draft->content, 0);
        text_add(&draft->content, embedded_find(draft->blank));
    }
}

bool draft_open(struct draft *draft, const char *name, const char *blank, struct error *error)
{
    struct stat status;

    *draft =
        (struct draft){.name = name, .path = realpath(name, NULL), .blank = blank, .lock = -1, .mode = 0600};
    if (!draft->path && lstat(name, &status) == 0 && S_ISLNK(status.st_mode))
        return fail(error, "%s is a link that leads nowhere; fix or remove it", name);
    if (!draft->path)
        draft->path = copy_string(name);
    if (!lock_folder(draft, error)
        || (!file_read(draft->path, YAML_SIZE_LIMIT, &draft->content, error) && errno != ENOENT))
        return false;
    if (stat(draft->path, &status) == 0)
        draft->mode = status.st_mode & 0777;
    fill_if_blank(draft);
    return true;
}

bool draft_save(struct draft *draft, struct error *error)
{
    if (!(draft->mode & S_IWUSR))
        return fail(error, "%s is read-only; make it writable first, with chmod u+w", draft->name);
    fill_if_blank(draft);
    return file_replace(draft->path, text_cursor(&draft->content), draft->mode, error);
}

void draft_close(struct draft *draft)
{
    if (draft->lock >= 0)
        close(draft->lock);
    text_free(&draft->content);
    free(draft->path);
}
