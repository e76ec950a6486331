/* The secrets that the launcher found in the workspace, and the search for them in what the box sends. */
#pragma once

#include "lib/base/json.h"
#include "lib/base/string_list.h"
#include "lib/base/text.h"

/* NULL is a set with none. */
struct workspace_secrets;

/* From a list of {"name", "value", "stand_in", "before", "after"}. A value counts only between the last two,
 * which are mostly empty. */
struct workspace_secrets *workspace_secrets_load(const cJSON *list);
void workspace_secrets_free(struct workspace_secrets *secrets);

/* These add to `names`, once each, those of the secrets that they find, and return whether they found a
 * value. */

/* Puts stand-ins in place of values, however JSON escapes spell them. Also names the stand-ins that were
 * there. */
bool workspace_secrets_mask_json(const struct workspace_secrets *secrets, struct text *json,
                                 struct strings *names);
/* The same for any other text, such as a URL or a form. Where percent escapes hide a value, they are undone.
 */
bool workspace_secrets_mask_text(const struct workspace_secrets *secrets, struct text *text,
                                 struct strings *names);
