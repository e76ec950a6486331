/* What the agent may do, as rules, and the decision that follows from them. Nothing here does I/O. */
#pragma once

#include "launcher/limits/limits.h"
#include "launcher/plan/rights.h"
#include "lib/base/text.h"

/* Beside those of `enum right`, which are for paths. */
enum { RIGHT_RUN = RIGHTS_ALL + 1, RIGHT_NETWORK = RIGHT_RUN << 1 };

/* In the order of the bits, and ended by NULL. */
extern const char *const right_names[];
/* 0 for a word that is no right. */
unsigned right_named(struct cursor name);
/* Adds "read, write". */
void right_names_add(struct text *text, unsigned rights);

enum subject_kind { SUBJECT_PATH, SUBJECT_COMMAND, SUBJECT_TOOL, SUBJECT_PATTERN /* see wildcards.h */ };
#define EVERY_COMMAND "*"

/* Of two rules for one subject, the earlier of these wins: so an added "allow" settles an "ask". */
enum permission { PERMISSION_DENY, PERMISSION_ALLOW, PERMISSION_ASK, PERMISSION_UNSTATED };

/* As permissions.yaml spells them, in the order of each enum. */
extern const char *const subject_names[], *const permission_names[];

struct permission_rule {
    enum subject_kind kind;
    char *subject;                        /* a path is absolute and has no link in it */
    unsigned rights[PERMISSION_UNSTATED]; /* by `enum permission` */
    bool is_preset;
    size_t pattern_size; /* of the wildcard that matched this path, or 0 */
    size_t line;         /* in the user's file; 0 for a preset's rule or an answer */
};

/* The zero value leaves everything as the box has it. */
struct permissions {
    struct permission_rule *rules;
    size_t count;
    const char *file; /* the user's, which need not exist; borrowed */
    struct limits limits;
};

enum { GRANT_LIMIT = 32 };

/* These copy. */
void permissions_add(struct permissions *permissions, const struct permission_rule *rule);
void permissions_add_all(struct permissions *permissions, const struct permissions *more);
/* Adds a right to the rule that allows this subject, or adds that rule. Stops one rule past GRANT_LIMIT. */
void permissions_grant(struct permissions *grants, enum subject_kind kind, const char *subject,
                       unsigned right);
/* Whether rules for that very subject allow all that `wanted` does. */
bool permissions_hold(const struct permissions *grants, const struct permission_rule *wanted);
void permissions_free(struct permissions *permissions);

struct ruling {
    enum permission permission;
    const struct permission_rule *rule; /* NULL for PERMISSION_UNSTATED */
};

/* Decides on one right, among the rules that name it and whose subject `covers` the thing. The user's rules
 * outrank a preset's; then the longer subject wins; then a path that was named, or else the longer wildcard.
 * The order of the rules never matters. */
struct ruling permissions_decide(const struct permissions *permissions, enum subject_kind kind,
                                 bool (*covers)(const char *subject, const void *thing), const void *thing,
                                 unsigned right);
/* A rule covers its path and all that lies under it. */
struct ruling permissions_for_path(const struct permissions *permissions, const char *path, unsigned right);
/* A rule's subject is a pattern, in which * matches anything. */
struct ruling permissions_for_tool(const struct permissions *permissions, const char *name);
/* By the rules for exactly this pattern, and those for EVERY_COMMAND. */
struct ruling permissions_for_command(const struct permissions *permissions, const char *pattern,
                                      unsigned right);

/* What the kernel is to enforce on a command. What must be asked for is denied. */
void permissions_to_command_rights(const struct permissions *permissions, struct rights *rights);
/* The same for dsh itself, which saves a file by renaming: where the user's rules hold back any change it can
 * make none, and its file tools save through a command. Presets do not bind it. */
void permissions_to_dsh_rights(const struct permissions *permissions, struct rights *rights);
