#include "launcher/checks/doctor/steps.h"
#include "launcher/sandbox/backend.h"

bool check_limits(struct doctor *doctor, struct findings *findings)
{
    struct text text = {0};

    limits_add_all(&text, &doctor->limits);
    text_add(&text, "\n");
    backend->meter->describe(&text);
    findings_add(findings, HEALTH_GOOD, NULL,
                 "%s\nwhat is watched is checked five times a second, and can overshoot for that long",
                 text_string(&text));
    text_free(&text);
    return true;
}
