/* The gate for the settings that a box has written, by assets/shape.yaml. It runs in the launcher, since a
 * reader that was taken over could answer anything. What passes is the user's own, or a plain name, a short
 * printable text or a count, at a place that the shape knows. */
#pragma once

#include "launcher/paths/run_paths.h"
#include "lib/base/json.h"
#include "lib/base/string_list.h"

/* A new object: `after`, but with each change from `before` that does not fit the shape undone, and its
 * place added to `undone`. Both must be objects. */
cJSON *settings_validate(const cJSON *before, const cJSON *after, struct strings *undone);
/* The same for the JSON file that a box has left in the home of `scratch`. */
cJSON *settings_load_draft(const struct run_paths *scratch, const char *path, const cJSON *before,
                           struct strings *undone, struct error *error);
