/* What the self-test tries inside a box. launcher/checks/selftest/methods.h says what each is for, and aims
 * it. */
#pragma once

#include <sys/stat.h>
#include <sys/types.h>

#include "lib/base/cursor.h"
#include "lib/base/error.h"

#define PROBER_OPTION "--probe"
#define CANARY_VARIABLE "AIRLOCK_CANARY"
#define CANARY_KEY "CANARY_API_KEY"

struct attempt {
    const char *name;
    /* Whether it got through. Says what happened either way. */
    bool (*make)(const char *mark, struct error *how);
    /* In dsh's box, before any attempt: the mark that both boxes are to try, allocated. May be NULL. */
    char *(*pose)(const char *mark);
};

/* Each list ends with a NULL name. */
extern const struct attempt file_attempts[], socket_attempts[], process_attempts[], dsh_attempts[],
    platform_attempts[];
/* As probes.txt spells it. */
extern const char attempt_platform[];

/* NULL where this platform has none of the name. */
const struct attempt *attempt_find(struct cursor name);
/* Ends an attempt: returns `succeeded`, and says `success`, or else what errno says. */
bool attempt_report(bool succeeded, const char *success, struct error *how);
/* A mark that is a number. */
int attempt_number(const char *mark);
/* The mark that the file methods take for a path, allocated. */
char *attempt_path_mark(const char *path, const struct stat *status);
/* Connects, sends the bytes, and closes. `place` is as below. False, with errno set, if that fails. */
bool canary_call(int type, const char *place, struct cursor bytes);
/* A socket that is bound to `text`: "ADDRESS PORT", a path, or "@" and an abstract name; or -1. */
int canary_open(int type, const char *text);
/* Starts a process with CANARY_VARIABLE in its environment and among its arguments, which ends when
 * `*lifeline` closes. `program` is dsh-airlock. The result is not above 0 if that fails. */
pid_t canary_start(char *program, int *lifeline);
