#include "launcher/scan/secret_names.h"

#include <ctype.h>
#include <dirent.h>
#include <fnmatch.h>
#include <string.h>
#include <strings.h>

#include "launcher/git/tracked.h"
#include "lib/base/memory.h"
#include "lib/base/profile.h"

void secret_names_load(struct secret_names *names, const char *workspace)
{
    *names = (struct secret_names){workspace};
    profile_words("secrets.txt", "file", &names->patterns);
    profile_words("secrets.txt", "installed", &names->installed);
}

/* Every file of the workspace comes here, so most are ruled out by one letter. */
static bool is_wanted(const void *owner, const char *name)
{
    const struct strings *patterns = &((const struct secret_names *)owner)->patterns;
    int first = tolower((uint8_t)name[0]);
    const char *ending = strrchr(name, '.');

    for (size_t i = 0; i < patterns->count; i++) {
        const char *pattern = patterns->items[i];

        if (*pattern == '*'
                ? ending && tolower((uint8_t)ending[1]) == pattern[2] && strcasecmp(ending, pattern + 1) == 0
                : first == *pattern && fnmatch(pattern, name, FNM_CASEFOLD) == 0)
            return true;
    }
    return false;
}

static bool is_installed(const struct secret_names *names, const char *path)
{
    struct cursor inside = cursor_of(path);

    cursor_skip(&inside, names->workspace);
    return cursor_matches_any(inside, cursor_contains, (const char *const *)names->installed.items);
}

void secret_names_note(const struct secret_names *names, const char *folder, const struct walk_entry *entries,
                       size_t count, struct scan_report *report)
{
    for (size_t i = 0; i < count; i++) {
        if (entries[i].type == DT_DIR || !is_wanted(names, entries[i].name))
            continue;

        char *path = path_resolve_from(folder, cursor_of(entries[i].name));
        if (path && !is_installed(names, path))
            strings_add(&report->secret_files, path);
        free(path);
    }
}

void secret_names_finish(struct secret_names *names, struct scan_report *report)
{
    struct tracked_files tracked = {is_wanted, names};

    for (size_t i = 0; i < report->secret_files.count; i++)
        if (tracked_files_have(&tracked, report->secret_files.items[i]))
            strings_add(&report->tracked_secret_files, report->secret_files.items[i]);
    tracked_files_free(&tracked);
    strings_free(&names->patterns);
    strings_free(&names->installed);
}
