/* Has the programs that ignore the usual variables trust what curl trusts in the box: Java and Chromium. */
#pragma once

#include "launcher/plan/plan.h"
#include "launcher/tools/user_settings.h"

struct java_proxy {
    const char *credential; /* USER:PASSWORD, or NULL */
    const char *exceptions; /* as NO_PROXY has them */
};

/* `extra_roots` is the PEM of all that the system's bundle lacks. */
void trust_plan_java(struct box_plan *plan, const struct boundary *boundary, const char *extra_roots,
                     struct java_proxy proxy);
/* For macOS, where the proxy has a password: the file in the home that leads Maven to it. */
void trust_add_maven_file(struct user_settings *settings);
/* For Linux, where Chromium and its headless shell ask NSS. The store is the run's own, and a file in the
 * home, which runs share, names it. */
void trust_plan_chromium(struct box_plan *plan, const char *extra_roots);
void trust_add_chromium_file(struct user_settings *settings, const struct box_plan *plan);
