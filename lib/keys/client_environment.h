/* What makes common tools use the proxy and trust its authority, in the box and outside it. */
#pragma once

#include "lib/base/string_list.h"
#include "lib/base/text.h"

/* Adds the file at `system_roots`, then `company_roots` and `authority`, all as PEM. The first two may be
 * NULL. */
void client_trust_bundle(struct text *bundle, const char *system_roots, const char *authority,
                         const char *company_roots);

/* Adds NAME=VALUE strings. `bundle_path` holds client_trust_bundle(). `extra_roots_path` holds at least the
 * authority and the company's roots, for Node, which adds it to its own and starts sooner if it is short.
 * NO_PROXY and key placeholders are the caller's. */
void client_environment(struct strings *variables, const char *proxy_url, const char *bundle_path,
                        const char *extra_roots_path);

/* Git settings that log in to GitHub with the placeholder of GITHUB_TOKEN, as KEY=VALUE strings. */
void client_git_settings(struct strings *settings, const char *placeholder);
/* Adds KEY=VALUE git settings to an environment, as GIT_CONFIG_COUNT and its companions. */
void client_add_git_settings(struct strings *variables, const struct strings *settings);
