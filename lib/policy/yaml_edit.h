/* Adds to and removes from the top-level lists of a YAML text, in that text's own style, and touches no other
 * byte. Removing what was added gives the old text back. No value that is removed may hold a #. */
#pragma once

#include "lib/base/json.h"
#include "lib/base/text.h"
#include "lib/base/yaml.h"

/* Set the first two; the rest starts as zero. */
struct yaml_edit {
    struct cursor source;
    const struct yaml_node *root; /* of `source` */
    struct patch *patches;
    size_t patch_count;
};

/* Adds the strings and flat objects of a JSON array to the list under `key`, which is made if it is missing.
 */
void yaml_edit_append(struct yaml_edit *editing, const char *key, const cJSON *items);
/* Adds the members of a JSON object to an item. A scalar first becomes a map, with itself under `own_key`.
 * A member that the item has already gets the new value. */
void yaml_edit_extend(struct yaml_edit *editing, const struct yaml_node *item, const char *own_key,
                      const cJSON *members);
/* Removes the items whose flag is set, but not their comments; and the list too, if yaml_edit_append() made
 * it and nothing is left. */
void yaml_edit_remove(struct yaml_edit *editing, const struct yaml_node *list, const bool *is_removed);

/* Adds the new text to `result`, and frees the patches. YAML has forms that splicing gets wrong, so parse the
 * result and check it. */
void yaml_edit_finish(struct yaml_edit *editing, struct text *result);
