/* The load that bench/strength.sh drives. It works in the current folder, and finds airlock-proxy on PATH. */
#include <signal.h>
#include <string.h>
#include <sys/resource.h>

#include "lib/base/memory.h"
#include "subject.h"
#include "trials.h"

static const struct {
    const char *name;
    void (*run)(size_t divisor);
} trials[] = {{"steadiness", trial_steadiness}, {"churn", trial_churn}};

int main(int count, char **words)
{
    struct rlimit files;
    uint64_t divisor;

    program_name = "bench-strength";
    signal(SIGPIPE, SIG_IGN);
    getrlimit(RLIMIT_NOFILE, &files);
    setrlimit(RLIMIT_NOFILE, &(struct rlimit){files.rlim_max, files.rlim_max});
    for (size_t i = 0; count == 3 && i < COUNT_OF(trials); i++) {
        if (strcmp(words[1], trials[i].name) == 0 && cursor_to_number(cursor_of(words[2]), 10, 1000, &divisor)
            && divisor) {
            trials[i].run(divisor);
            return EXIT_HOLDS;
        }
    }
    tell_user("usage: bench-strength steadiness|churn DIVISOR, from 1 to 1000; bench/strength.sh runs it");
    return EXIT_BAD_INPUT;
}
