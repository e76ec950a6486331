#include "launcher/checks/doctor/doctor.h"

#include "launcher/checks/doctor/steps.h"
#include "lib/base/memory.h"

enum { TIME_LIMIT_MS = 60 * 1000 };

enum part {
    FOLDERS,
    PERMISSIONS,
    RUN_LIMITS,
    SANDBOX,
    APPARMOR,
    NODE,
    CHOICES,
    DSH,
    PORTS,
    TLS,
    ALLOWLIST,
    MODEL,
    ROUTE,
    SEARCH,
    PARTS
};

#define ON(part) (1U << (part))

static const struct {
    const char *subject;
    doctor_step *run_step;
    unsigned rests_on;
} parts[PARTS] = {
    [FOLDERS] = {"folders", check_folders},
    [PERMISSIONS] = {"permissions", check_permissions, ON(FOLDERS)},
    [RUN_LIMITS] = {"limits", check_limits, ON(PERMISSIONS)},
    [SANDBOX] = {"sandbox", check_sandbox, ON(FOLDERS)},
    [APPARMOR] = {"AppArmor", check_apparmor, ON(FOLDERS)},
    [NODE] = {"Node", check_node, ON(SANDBOX)},
    [CHOICES] = {"choices", check_choices, ON(FOLDERS)},
    [DSH] = {"dsh", check_dsh, ON(NODE) | ON(CHOICES)},
    [PORTS] = {"ports", check_ports},
    [TLS] = {"TLS", check_tls},
    [ALLOWLIST] = {"allowlist", check_allowlist, ON(CHOICES)},
    [MODEL] = {"model", check_model, ON(CHOICES)},
    [ROUTE] = {"route", check_route, ON(NODE) | ON(ALLOWLIST) | ON(MODEL)},
    [SEARCH] = {"search", check_search, ON(CHOICES)},
};

bool doctor_run_in_box(const struct doctor *doctor, struct run_request *request, struct run_result *result,
                       struct error *error)
{
    request->control.captures = request->control.is_quiet = true;
    request->control.time_limit_ms = TIME_LIMIT_MS;

    bool ran = run_in_box(&doctor->paths, request, result, error);
    struct cursor said = cursor_trim(text_cursor(&result->errors));

    box_request_free(&request->box);
    if (!ran || result->status == 0)
        return ran;
    if (result->timed_out)
        return fail(error, "it was still running after %d s", TIME_LIMIT_MS / 1000);
    return said.size ? fail(error, "%.*s", CURSOR_FORMAT(said))
                     : fail(error, "it ended with status %d", result->status);
}

void doctor_run(const struct doctor_request *request, struct findings *findings)
{
    struct doctor doctor = {request, .limits = request->limits};
    const char *obstacles[PARTS] = {0}; /* for each part, the subject whose failure stands in its way */

    for (size_t i = 0; i < PARTS; i++) {
        findings->subject = parts[i].subject;
        for (size_t j = 0; j < i && !obstacles[i]; j++)
            obstacles[i] = parts[i].rests_on & ON(j) ? obstacles[j] : NULL;
        if (obstacles[i])
            findings_add(findings, HEALTH_NOT_CHECKED, NULL, "not checked; see %s above", obstacles[i]);
        else if (!parts[i].run_step(&doctor, findings))
            obstacles[i] = parts[i].subject;
    }
    free(doctor.node);
    choices_free(&doctor.choices);
    run_paths_free(&doctor.paths);
}
