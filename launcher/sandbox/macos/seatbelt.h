/* A settled plan as a Seatbelt profile. Pure. */
#pragma once

#include "launcher/sandbox/meter.h"

/* After the run's tag, the name of a service that nobody offers. That a process may look it up tells the
 * limiter that it is in one of the run's boxes. */
#define SEATBELT_MEMBER ".member"

extern const struct meter macos_meter;

/* No path is quoted into the text: each is a parameter, NAME=PATH, for sandbox-exec -D. */
struct seatbelt {
    char *profile;
    struct strings parameters;
};

void seatbelt_render(const struct box_plan *plan, struct seatbelt *seatbelt);
/* The profile, and then its parameters as comments. */
char *seatbelt_format(const struct seatbelt *seatbelt);
void seatbelt_free(struct seatbelt *seatbelt);
