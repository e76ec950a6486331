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

/* Adds to a JSON list the id of each row that is on and faces DeepSeek. It is empty for a row without one. */
void composition_list_deepseek(const cJSON *rows, const struct composition_terms *terms, cJSON *found);
/* Fails if there is such a row, or if the layer's model, search, settings or guards are not in force. */
MUST_CHECK bool composition_check(const cJSON *rows, const struct composition_terms *terms,
                                  struct error *error);
