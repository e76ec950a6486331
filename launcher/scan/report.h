/* All that the launcher learns of a workspace's contents. The watchdog makes it, and
 * launcher/workspace/report_check.h holds it to the scope before anything is done with it. */
#pragma once

#include <stddef.h>

#include "launcher/plan/plan.h"

struct scan_report {
    struct git_paths git;
    struct strings tracked; /* of the paths that profiles/workspace.txt protects, those that git tracks */
    struct strings sockets, fifos;
    struct strings worktrees; /* the .git of each worktree of the repositories */
    struct strings secret_files, tracked_secret_files;
    struct strings matches; /* of the authorizer's match_folder */
    /* Where the workspace's repository leads. Each may lie anywhere. */
    struct strings repository, objects, alternates, includes;
    struct strings
        named_files; /* in threes: a repository's settings file, and a key and value that name a file */
};

enum report_kind {
    REPORT_IN_TREES, /* paths in the scope's trees */
    REPORT_ANYWHERE, /* paths that are only looked at */
    REPORT_SETTINGS,
};

/* The lists, as the message `scanned` names them. */
static const struct report_list {
    const char *name;
    size_t offset;
    enum report_kind kind;
} report_lists[] = {
    {"git_folders", offsetof(struct scan_report, git.folders), REPORT_IN_TREES},
    {"frozen", offsetof(struct scan_report, git.frozen), REPORT_IN_TREES},
    {"settings", offsetof(struct scan_report, git.settings), REPORT_IN_TREES},
    {"tracked", offsetof(struct scan_report, tracked), REPORT_IN_TREES},
    {"sockets", offsetof(struct scan_report, sockets), REPORT_IN_TREES},
    {"fifos", offsetof(struct scan_report, fifos), REPORT_IN_TREES},
    {"matches", offsetof(struct scan_report, matches), REPORT_IN_TREES},
    {"worktrees", offsetof(struct scan_report, worktrees), REPORT_ANYWHERE},
    {"secret_files", offsetof(struct scan_report, secret_files), REPORT_ANYWHERE},
    {"tracked_secret_files", offsetof(struct scan_report, tracked_secret_files), REPORT_ANYWHERE},
    {"repository", offsetof(struct scan_report, repository), REPORT_ANYWHERE},
    {"objects", offsetof(struct scan_report, objects), REPORT_ANYWHERE},
    {"alternates", offsetof(struct scan_report, alternates), REPORT_ANYWHERE},
    {"includes", offsetof(struct scan_report, includes), REPORT_ANYWHERE},
    {"named_files", offsetof(struct scan_report, named_files), REPORT_SETTINGS},
};

static inline struct strings *report_list_in(struct scan_report *report, const struct report_list *list)
{
    return (struct strings *)((char *)report + list->offset);
}
