/* Examines all that a run of dsh needs, and goes on past a failure wherever it can. */
#pragma once

#include "launcher/checks/doctor/findings.h"
#include "launcher/dsh/choices.h"
#include "launcher/limits/limits.h"
#include "launcher/paths/choose.h"

struct doctor_request {
    struct paths_choice paths;
    struct typed_choices choices;
    const char *allowlist; /* NULL for the project's */
    struct limits limits;  /* from --limit */
};

void doctor_run(const struct doctor_request *request, struct findings *findings);
