#include "launcher/checks/proof/isolation.h"
#include "launcher/checks/proof/proof_report.h"
#include "launcher/checks/proof/selftest_step.h"
#include "launcher/checks/proof/transcript.h"
#include "launcher/checks/proof/turn.h"
#include "launcher/cli/action.h"
#include "lib/base/file.h"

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

int action_prove(const struct arguments *arguments)
{
    const char *folder = arguments_get(arguments, "--out");
    struct report report = {0};
    struct proof proof;
    struct error error;
    bool ran = proof_open(&proof, &error) && (!folder || folder_make(folder, &error))
        && take_turns(&proof, &error) && proof_report_make(&proof, folder, &report, &error);
    int status = !ran ? exit_with(&error) : report.verdict == REPORT_PASSED ? EXIT_HOLDS : EXIT_DOES_NOT_HOLD;

    if (ran)
        transcript_print_end(stdout, &report);
    if (ran && folder)
        printf("The report is %s/report.html\n", folder);
    report_free(&report);
    proof_close(&proof);
    return status;
}
