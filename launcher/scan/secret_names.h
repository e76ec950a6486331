/* Picks out, by their names, the files that may hold secrets. profiles/secrets.txt has the patterns. */
#pragma once

#include "launcher/os/walk.h"
#include "launcher/scan/report.h"

struct secret_names {
    const char *workspace;
    struct strings patterns, installed;
};

void secret_names_load(struct secret_names *names, const char *workspace);
/* For each folder of the walk: adds to the report's `secret_files`. */
void secret_names_note(const struct secret_names *names, const char *folder, const struct walk_entry *entries,
                       size_t count, struct scan_report *report);
/* After the walk: fills the report's `tracked_secret_files`, and frees the names. */
void secret_names_finish(struct secret_names *names, struct scan_report *report);
