/* A model or search server that the user names by its URL. */
#pragma once

#include "lib/base/json.h"

/* The URL in its one stored form, allocated: canonical host, no slash at the end, and without the `endpoint`
 * path that people copy along with it. Refuses DeepSeek, and whatever a rule could not express. */
char *service_url_parse(const char *typed, const char *endpoint, struct error *error);

/* Adds an allow rule that has the proxy inspect requests to `url`, and pass only GET and POST to `paths`
 * below it. The list ends with NULL. With a NULL `key`, it joins a rule that is there for the same server.
 * Returns the rule. */
cJSON *service_add_rule(cJSON *rules, const char *url, const char *const *paths, const char *key);
void service_add_preset(cJSON *rules, const char *name);
