/* The one error type: a sentence for the user that names the cause and, where there is one, the next step. */
#pragma once

#include <stdbool.h>

#define PRINTF_LIKE(index) __attribute__((format(printf, index, (index) + 1)))
#define PRINTF_LIKE_LIST(index) __attribute__((format(printf, index, 0)))

/* For a result that says whether a step worked. */
#define MUST_CHECK __attribute__((warn_unused_result))
/* Passes over such a result on purpose: the caller does the same whether or not the step worked. */
#define BEST_EFFORT(call) ((void)!(call))

struct error {
    char text[1024];
};

/* What both programs exit with. */
enum exit_status {
    EXIT_HOLDS = 0,
    EXIT_DOES_NOT_HOLD = 1,
    EXIT_BAD_INPUT = 2,
    EXIT_OVER_LIMIT = 124,
    EXIT_NO_BOX = 125,
    EXIT_CANNOT_RUN = 126,
    EXIT_NOT_FOUND = 127,
};

/* These set the text and return false, for `return fail(...)`. `error` may be NULL. */
bool fail(struct error *error, const char *format, ...) PRINTF_LIKE(2);
/* Ends the text with what errno says, and leaves errno as it was. */
bool fail_errno(struct error *error, const char *format, ...) PRINTF_LIKE(2);
/* Puts "CONTEXT: " before the text that is there. */
bool fail_within(struct error *error, const char *format, ...) PRINTF_LIKE(2);

#if defined(__clang_analyzer__) && !defined(DEFINING_FAIL)
/* The analyzer sees one file at a time, and would suppose that these can return true. */
#define fail(...) (fail(__VA_ARGS__), false)
#define fail_errno(...) (fail_errno(__VA_ARGS__), false)
#define fail_within(...) (fail_within(__VA_ARGS__), false)
#endif

/* Prints "PROGRAM: TEXT" on standard error, with control codes other than newline shown escaped. */
void tell_user(const char *format, ...) PRINTF_LIKE(1);
/* Tells the user, and returns EXIT_BAD_INPUT. */
int exit_with(const struct error *error);

/* Once set, a message that standard error has no room for is dropped: a server must outlast a stuck reader.
 */
extern bool tell_user_never_waits;
/* Set by main(). */
extern const char *program_name;
