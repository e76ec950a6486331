/* A set of log files in the order of their runs, verified together, with the runs that it lacks. */
#pragma once

#include "lib/base/places.h"
#include "lib/base/table.h"
#include "lib/log/log_file.h"

/* The zero value is empty and ready. */
struct series {
    struct log_file **files;
    size_t count;
    struct log_file *current; /* that series_verify() is reading */
    struct table identities;
    /* The runs that it should hold. Unless `last_run` is set, those from its own first to its own last. */
    uint64_t first_run, last_run;
    bool is_selection;   /* the runs between its own are none of its business */
    struct strings gaps; /* "run 4", "runs 6 to 9", "part 1 of run 2"; set by series_verify() */
};

/* Each adds a file only once. This one also takes a folder of logs. */
MUST_CHECK bool series_add(struct series *series, const char *path, struct error *error);
/* The same, with the files that they continue in. `label` may be NULL. */
MUST_CHECK bool series_add_run(struct series *series, const char *path, const char *label,
                               struct error *error);
MUST_CHECK bool series_add_newest(struct series *series, const struct places *places, struct error *error);
/* Every run of the project, which it then should hold up to the last that was numbered. */
MUST_CHECK bool series_add_project(struct series *series, const struct places *places, struct error *error);

/* Leaves out the runs before the first that ended at `since` or later. */
void series_keep_since(struct series *series, int64_t since);

/* Sorts and reads the files. Fails only if one cannot be read. `on_record` may be NULL. */
MUST_CHECK bool series_verify(struct series *series, struct signer *signer,
                              void (*on_record)(void *owner, const struct record *record), void *owner,
                              struct error *error);
/* That of its worst file. */
enum integrity series_integrity(const struct series *series);
void series_free(struct series *series);
