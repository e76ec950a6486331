/* A compiled Seatbelt profile, and its verdicts. Pure: it knows nothing of Linux. */
#pragma once

#include "lib/base/string_list.h"
#include "tests/seatbelt/profile/request.h"

struct profile;

struct verdict {
    bool is_allowed;
    bool is_silent;      /* (with no-log) */
    bool seems_missing;  /* (with errno ENOENT) */
    const char *message; /* (with message "..."), or NULL; it points into the profile */
};

/* `parameters` holds a name, its value, the next name. NULL for any syntax or name that is not known here. */
struct profile *profile_compile(const char *source, const struct strings *parameters, struct error *error);
void profile_free(struct profile *profile);

struct verdict profile_decide(const struct profile *profile, const struct request *request);
/* False if every operation whose name starts so is allowed, whatever its object. */
bool profile_may_deny(const struct profile *profile, const char *prefix);
