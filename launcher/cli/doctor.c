#include "launcher/checks/doctor/doctor.h"
#include "launcher/cli/action.h"
#include "lib/log/wording.h"

static void add_verdict(const struct findings *findings, struct text *out)
{
    size_t failures = findings_count(findings, HEALTH_FAILED),
           warnings = findings_count(findings, HEALTH_WARNING);

    text_add(out, failures ? "\nNot ready: " : "\nReady");
    if (failures)
        wording_add_count(out, failures, "fault");
    if (warnings) {
        text_add(out, failures ? " and " : ", with ");
        wording_add_count(out, warnings, "warning");
    }
    text_add(out, ".\n");
}

int action_doctor(const struct arguments *arguments)
{
    bool as_json = arguments_get(arguments, "--json") != NULL;
    struct findings findings = {.out = as_json ? NULL : stdout};
    struct doctor_request request = {{.project = arguments_get(arguments, "--project"),
                                      .workspace = arguments_get(arguments, "--workspace")},
                                     action_typed_choices(arguments),
                                     arguments_get(arguments, "--allowlist")};
    struct text end = {0};

    BEST_EFFORT(action_read_limits(arguments, &request.limits, NULL)); /* main() has checked them */
    doctor_run(&request, &findings);
    (as_json ? findings_add_json : add_verdict)(&findings, &end);
    fputs(text_string(&end), stdout);

    int status = findings_count(&findings, HEALTH_FAILED) ? EXIT_DOES_NOT_HOLD : EXIT_HOLDS;
    text_free(&end);
    findings_free(&findings);
    return status;
}
