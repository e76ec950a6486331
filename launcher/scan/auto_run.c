#include "launcher/scan/auto_run.h"

#include <ctype.h>
#include <fnmatch.h>
#include <stdint.h>
#include <string.h>

#include "launcher/os/folding.h"
#include "lib/base/memory.h"
#include "lib/base/profile.h"

enum { START_SIZE = 3 };

/* A hash of a name's first letters, which no pattern leaves open. */
static size_t start_of(const char *name)
{
    size_t hash = 0;

    for (size_t i = 0; i < START_SIZE && name[i]; i++)
        hash = hash << 8 | (uint8_t)tolower((uint8_t)name[i]);
    return hash % AUTO_RUN_START_COUNT;
}

void auto_run_load(struct auto_run *patterns)
{
    *patterns = (struct auto_run){0};
    profile_words("workspace.txt", "auto-run", &patterns->list);
    for (size_t i = 0; i < patterns->list.count; i++)
        patterns->starts[start_of(patterns->list.items[i])] = true;
}

void auto_run_free(struct auto_run *patterns)
{
    strings_free(&patterns->list);
}

bool auto_run_may_start(const struct auto_run *patterns, const char *name)
{
    return patterns->starts[start_of(name)] || folding_may_change(name);
}

bool auto_run_may_lie_in(const struct auto_run *patterns, const char *folder)
{
    for (const char *slash = strchr(folder, '/'); slash; slash = strchr(slash + 1, '/'))
        if (patterns->starts[start_of(slash + 1)])
            return true;
    return folding_may_change(folder);
}

/* `tail` is the end of a path, from one of its names. A link may stand for a whole folder of such files. */
static bool matches_pattern(const struct auto_run *patterns, const char *tail, bool is_link)
{
    if (!patterns->starts[start_of(tail)])
        return false;
    for (size_t i = 0; i < patterns->list.count; i++) {
        const char *pattern = patterns->list.items[i];
        size_t size = strcspn(pattern, "/");

        if (strncasecmp(pattern, tail, size) == 0
            && (fnmatch(pattern, tail, FNM_CASEFOLD) == 0 || (is_link && !tail[size])))
            return true;
    }
    return false;
}

bool auto_run_matches(const struct auto_run *patterns, const char *path, bool is_link)
{
    char *folded = folding_may_change(path) ? folding_copy(path) : NULL;
    bool matches = false;

    for (const char *slash = strchr(folded ? folded : path, '/'); slash && !matches;
         slash = strchr(slash + 1, '/'))
        matches = matches_pattern(patterns, slash + 1, is_link);
    free(folded);
    return matches;
}
