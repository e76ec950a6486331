/* Judges the settings that a box has written, against web/assets/shape.yaml. Pure. */
#pragma once

#include "lib/base/json.h"
#include "lib/base/string_list.h"

/* A new object: `after`, but with each change from `before` that does not fit the shape undone, and its
 * place added to `undone`. Both must be objects. */
cJSON *settings_validate(const cJSON *before, const cJSON *after, struct strings *undone);
