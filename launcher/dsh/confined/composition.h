/* Judges the rows that dsh says it would mount. dsh skips a patch for a row that it does not know, and the
 * user's own patches can add rows, so our layer alone shows nothing. */
#pragma once

#include "lib/base/json.h"
#include "lib/policy/policy.h"

struct composition_terms {
    const cJSON *layer;
    const struct policy *traps;
    bool (*faces_deepseek)(const struct policy *traps, const cJSON *row);
};

/* Fails if a row that is on faces DeepSeek, or if the layer's model, search or settings are not in force. */
MUST_CHECK bool composition_check(const cJSON *rows, const struct composition_terms *terms,
                                  struct error *error);
