/* What a scan has found. */
#pragma once

#include <time.h>

#include "launcher/os/walk.h"
#include "launcher/scan/scope.h"
#include "lib/base/table.h"

enum finding_kind {
    FINDING_GIT_FOLDER,
    FINDING_GIT_CONFIG,
    FINDING_GIT_HOOK,
    FINDING_GIT_POINTER,  /* a .git that is no folder, or a commondir */
    FINDING_GIT_UNSIGNED, /* the box's note of the commits that it could not sign */
    FINDING_AUTO_RUN,
    FINDING_SOCKET,
    FINDING_FIFO,
    FINDING_UNSEEN, /* a folder that could not be searched */

    /* Only in the first scan. */
    FINDING_WORK_TREE,
    FINDING_REPOSITORY,    /* one that is in use, though its name is not .git */
    FINDING_OBEYED_FILE,   /* settings, a hook, or a link on the way to either; it may be missing */
    FINDING_OBEYED_FOLDER, /* of hooks; it may be missing too */
};

struct finding {
    enum finding_kind kind;
    char *path;
    char *state;         /* this or the content differs if the file has changed */
    char *target;        /* where a pointer leads, or NULL */
    struct text content; /* of git's files */
    bool is_read;
};

struct scan {
    const struct scope *scope;
    const struct scan *before; /* NULL in the first */
    struct finding *findings;  /* shorter paths first */
    size_t count;
    struct table by_path;
    time_t time;
    struct walk_memory memory; /* of the first, for the last */
};

void scan_note(struct scan *scan, enum finding_kind kind, const char *path);
void scan_note_entry(struct scan *scan, enum finding_kind kind, const char *folder, const char *name);
/* Takes over a finding that was saved. */
void scan_add(struct scan *scan, struct finding finding);
/* Once all are there. Until then none is found. */
void scan_index(struct scan *scan);

const struct finding *scan_find(const struct scan *scan, enum finding_kind kind, const char *path);
/* The same for the path or the nearest folder above it. */
const struct finding *scan_find_above(const struct scan *scan, enum finding_kind kind, const char *path);
/* Whether this git folder is in use, and no mere sample among a project's files. Asks the first scan. */
bool scan_is_live_repository(const struct scan *first, const char *path);
void scan_free(struct scan *scan);
