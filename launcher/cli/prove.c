#include "launcher/checks/proof/isolation.h"
#include "launcher/checks/proof/proof_report.h"
#include "launcher/checks/proof/selftest_step.h"
#include "launcher/checks/proof/transcript.h"
#include "launcher/checks/proof/turn.h"
#include "launcher/cli/action.h"
#include "lib/base/memory.h"

static bool take_turns(struct proof *proof, struct error *error)
{
    for (const struct turn *turn = turns; turn->name; turn++) {
        size_t first = proof->checks.count;

        if (!turn_take(proof, turn, NULL, error))
            return false;
        transcript_print_checks(stdout, &proof->checks, first);
    }

    size_t first = proof->checks.count;
    if (!isolation_prove(proof, NULL, error))
        return false;
    transcript_print_checks(stdout, &proof->checks, first);

    first = proof->checks.count;
    if (!selftest_step_take(proof, NULL, error))
        return false;
    transcript_print_checks(stdout, &proof->checks, first);
    return true;
}

/* Without --out, a folder among the user's state, which no box can write. Allocated. */
static char *choose_folder(const struct arguments *arguments, struct error *error)
{
    struct places places = {0};

    if (arguments_get(arguments, "--out"))
        return copy_string(arguments_get(arguments, "--out"));

    char *folder = places_find(&places, NULL, error) ? format_string("%s/proof", places.shared_state) : NULL;
    places_free(&places);
    return folder;
}

int action_prove(const struct arguments *arguments)
{
    struct report report = {0};
    struct proof proof;
    struct error error;
    char *folder = choose_folder(arguments, &error);

    if (!folder)
        return exit_with(&error);

    bool ran = proof_open(&proof, &error) && proof_report_begin(folder, &error) && take_turns(&proof, &error)
        && proof_report_make(&proof, folder, &report, &error);
    int status = !ran ? exit_with(&error) : report.verdict == REPORT_PASSED ? EXIT_HOLDS : EXIT_DOES_NOT_HOLD;
    if (ran) {
        transcript_print_end(stdout, &report);
        printf("The report is %s/report.html\n", folder);
    }
    report_free(&report);
    proof_close(&proof);
    free(folder);
    return status;
}
