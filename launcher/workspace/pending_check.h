/* A run's first scan, kept on disk until its last has been taken. If every process of ours is killed, the
 * next start finds it there. The watchdog writes the scan, as checks/.NAME in the state folder. The launcher
 * writes the scope, as checks/NAME, so that a watchdog cannot widen what its successor may write. */
#pragma once

#include "launcher/scan/scope.h"

/* The zero value has nothing to remove. */
struct pending_check {
    char *scope_path, *scan_path;
    int scan; /* locked, and so in use, while any process has it open */
};

/* Makes the file for the scan. `state` is the shared state folder. Remove the check whatever the result. */
MUST_CHECK bool pending_check_open(struct pending_check *check, const char *state, struct error *error);
/* From now on a later start would finish it. Of a run on a copy, only the granted folders are recorded. */
MUST_CHECK bool pending_check_save(const struct pending_check *check, const struct scope *scope,
                                   bool is_of_copy, struct error *error);
/* Has a new watchdog make the last search, and adds its lines for the user. `box_ended` is as in disarm.h. */
MUST_CHECK bool pending_check_finish(const struct pending_check *check, const struct scope *scope,
                                     time_t box_ended, struct text *notes, struct error *error);
void pending_check_remove(struct pending_check *check);
/* Leaves it for the next start. */
void pending_check_close(struct pending_check *check);

/* Makes each check that nobody else will, and tells the user what it finds. */
void pending_checks_finish(const char *state);
