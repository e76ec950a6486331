/* What counts as DeepSeek among dsh's providers, rows and URLs. */
#pragma once

#include "lib/base/json.h"
#include "lib/policy/policy.h"

/* The built-in trap list and no other rule. Free with policy_free(). */
struct policy *deepseek_traps(struct error *error);
/* Whether the text is a URL on a host of that list. */
bool deepseek_owns_url(const struct policy *traps, const char *text);
/* Whether the name of a provider, a row or a package says DeepSeek. A package's scope does not count. */
bool deepseek_is_in_name(const char *name);
/* Whether a value from dsh's settings, or anything inside it, selects such a provider or holds such a URL. */
bool deepseek_is_in_settings(const struct policy *traps, const cJSON *value);
/* Whether one of the rows that dsh would mount must stay off. */
bool deepseek_is_in_row(const struct policy *traps, const cJSON *row);
