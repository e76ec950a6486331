#include "launcher/dsh/confined/values.h"

#include <math.h>
#include <stdlib.h>

#include "lib/base/yaml.h"

/* YAML 1.2's core schema. */
static cJSON *scalar_value(const struct yaml_node *node)
{
    struct cursor text = cursor_of(node->text);
    char *end;
    double number = strtod(node->text, &end);

    if (!node->is_plain || node->tag)
        return cJSON_CreateString(node->text);
    if (cursor_is_among(text, (const char *[]){"true", "false", NULL}))
        return cJSON_CreateBool(cursor_equals_any_case(text, "true"));
    return text.size && !*end && isfinite(number) ? cJSON_CreateNumber(number)
                                                  : cJSON_CreateString(node->text);
}

static cJSON *value_of(const struct yaml_node *node)
{
    if (node->kind == NODE_NULL)
        return cJSON_CreateNull();
    if (node->kind == NODE_SCALAR)
        return scalar_value(node);

    cJSON *parent = node->kind == NODE_MAP ? cJSON_CreateObject() : cJSON_CreateArray();
    for (size_t i = 0; i < node->count; i++) {
        const struct yaml_node *item = node->items[i];

        if (node->kind == NODE_MAP)
            cJSON_AddItemToObject(parent, item->key->text, value_of(item));
        else
            cJSON_AddItemToArray(parent, value_of(item));
    }
    return parent;
}

cJSON *document_parse(const char *name, struct cursor source, struct error *error)
{
    struct yaml_node *root = yaml_parse(name, source, error);

    if (!root)
        return NULL;

    cJSON *value = value_of(root);
    yaml_release(root);
    return value;
}
