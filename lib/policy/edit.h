/* Changes an allowlist file by splicing its text, so that comments, blank lines and order stay. */
#pragma once

#include "lib/base/string_list.h"
#include "lib/base/suggestion.h"
#include "lib/policy/host.h"

enum edit_action { EDIT_DENY, EDIT_TRAP, EDIT_ALLOW, EDIT_REMOVE };

/* For EDIT_ALLOW. They are added to a rule that is there already. */
struct edit_options {
    bool is_private;
    bool is_read_only; /* GET and HEAD */
    const char *key;   /* a stored key's name, which must outlive the edit; or NULL */
};

struct edit_item {
    char *name; /* a canonical rule, or a preset */
    bool is_preset;
    struct edit_options options;
};

/* Set `action`, and `options` before the items that they are for; the rest starts as zero. */
struct edit {
    enum edit_action action;
    struct edit_options options;
    struct suggestion_scope scope; /* for the commands that its messages suggest */
    const char *list; /* unless NULL, a removal touches only this one: "allow", "deny", "trap" or "presets" */
    size_t occurrence; /* unless 0, it takes only this one of the list's entries for the rule, from 1 */
    struct edit_item *items;
    size_t count;
    struct text before, after; /* the file's content, if the edit has changed it */
    struct strings notes;      /* sentences for the user: what was done, and what it means */
};

/* Adds what a person pasted: a rule, a URL, git@host:path, or a preset's name. */
MUST_CHECK bool edit_add_pasted(struct edit *edit, struct cursor pasted, struct error *error);
/* Adds the rule of pattern_suggest(). Use this one for a name that came from the box. */
void edit_add_endpoint(struct edit *edit, const struct endpoint *endpoint);

/* Makes the whole edit or none of it, under a lock on the file's folder, by writing a new file there and
 * renaming it. Makes a missing file. Refuses a file that does not load, and allowing what is trapped or
 * denied. Never leaves the file blank, since a running proxy takes that for a save in progress. */
MUST_CHECK bool edit_apply(struct edit *edit, const char *path, struct error *error);
/* Puts back the file that an applied edit found, unless it has changed since. */
MUST_CHECK bool edit_undo(const struct edit *edit, const char *path, struct error *error);
void edit_free(struct edit *edit);
