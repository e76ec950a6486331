/* OpenRouter chooses who serves a request, and DeepSeek is among its choices unless the request rules it out.
 */
#pragma once

#include "lib/policy/host.h"
#include "lib/wire/json_walk.h"

bool openrouter_is_at(const struct host *host);
/* Whether the value has OpenRouter call further models, for which a request's preferences may not hold. */
bool openrouter_calls_other_models(const struct json_value *value);
/* Has the body, a JSON object, exclude DeepSeek as a provider, and keeps its other preferences. `provider` is
 * that member of it, or zero. Fails where that cannot be read. */
bool openrouter_exclude_deepseek(struct text *body, const struct json_value *provider);
