/* The watchdog: the one process that reads the workspace for the launcher. It is confined to the scope's
 * trees and has no network. It takes the first scan, and reports. While the box runs, it looks at the
 * repositories that `git status` would enter. When the box has ended it searches everywhere, even if the
 * launcher was killed.
 *
 *   watchdog  scanned     the report; or `need_files`, and it ends, to be started again with those
 *   launcher  watch       before any box runs, with its exit watch; else no search is made
 *   watchdog  alarm       at most once: the run must end
 *   launcher  finish      or the channel closes
 *   watchdog  notes       lines for the user; if `is_unfinished`, a new watchdog must search
 */
#pragma once

#include "launcher/scan/hard_links.h"
#include "launcher/scan/protection.h"

struct watchdog_task {
    const struct scope *scope;
    struct protection_terms terms;
    const char *box_home;
    bool has_git_lfs, separates_hard_links;
    /* As in launcher/broker/authorizer.h; or NULL. */
    void (*match_folder)(void *owner, const char *folder, const struct walk_entry *entries, size_t count,
                         struct strings *matches);
    void *owner;
    struct strings refused_files;      /* those that it need not ask for again */
    int saved;                         /* the file for the first scan; its time is when the box last ran */
    struct hard_link_files hard_links; /* only for watchdog_run() */
    time_t box_ended;                  /* only for watchdog_resume(); see disarm.h */
};

/* Each is a helper's `run`, for a `struct watchdog_task`. */
void watchdog_run(void *owner, int channel);
/* Makes the last search for a watchdog that could not, and sends `notes`. */
void watchdog_resume(void *owner, int channel);
