/* Has the programs that ignore the usual variables trust what curl trusts in the box: Java, Chromium and npm.
 */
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

/* Whether the workspace's .npmrc or the home's has this key. Adds its value, if `value` is not NULL. */
bool npmrc_find(const struct box_plan *plan, const char *key, struct text *value);
/* npm's cafile takes the place of all other roots, so the box's bundle must take the place of that. Returns
 * whether it is set, and adds its certificates if the box can read them. */
bool trust_add_npm_cafile(const struct box_plan *plan, struct text *roots);
