/* For this folder only. A step adds its findings, and returns whether those that rest on it can be
 * made. */
#pragma once

#include "launcher/checks/doctor/doctor.h"
#include "launcher/run/run.h"

/* Each step fills in its part. */
struct doctor {
    const struct doctor_request *request;
    struct run_paths paths;
    struct choices choices;
    struct limits limits; /* without those of tools */
    char *node;
    bool has_box;
};

typedef bool doctor_step(struct doctor *doctor, struct findings *findings);

/* machine.c */
doctor_step check_folders, check_sandbox, check_apparmor, check_node, check_dsh, check_ports, check_tls;
/* settings.c */
doctor_step check_permissions, check_choices, check_allowlist, check_model, check_search;
/* limits.c */
doctor_step check_limits;
/* route.c */
doctor_step check_route;

/* Runs the request in a box, and frees it. Fails unless the command succeeds; `result` is to be freed. */
MUST_CHECK bool doctor_run_in_box(const struct doctor *doctor, struct run_request *request,
                                  struct run_result *result, struct error *error);
