#include "launcher/dsh/document.h"

#include <ctype.h>
#include <errno.h>
#include <math.h>

#include "lib/base/file.h"
#include "lib/base/memory.h"
#include "lib/base/yaml.h"

enum { DOCUMENT_LIMIT = 1 << 20 };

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

bool document_read_text(const struct run_paths *paths, const char *path, struct text *content,
                        struct error *error)
{
    char *resolved = boundary_resolve(&paths->boundary, path, error);
    bool done = resolved && (file_read(resolved, DOCUMENT_LIMIT, content, error) || errno == ENOENT);

    free(resolved);
    return done;
}

cJSON *document_read(const struct run_paths *paths, const char *name, struct error *error)
{
    char *path = format_string("%s/%s", paths->dsh_settings, name);
    struct text content = {0};
    cJSON *value = document_read_text(paths, path, &content, error)
        ? document_parse(path, text_cursor(&content), error)
        : NULL;

    text_wipe(&content);
    free(path);
    return value;
}

static bool is_plain_byte(uint8_t byte)
{
    return isalnum(byte) || byte == '-';
}

/* Maps go in block style, and all else as JSON, which is YAML too. */
static void add_value(const cJSON *value, int indent, struct text *yaml)
{
    if (!cJSON_IsObject(value) || !value->child) {
        char *json = cJSON_PrintUnformatted(value);

        text_printf(yaml, " %s", json);
        free(json);
        return;
    }
    for (const cJSON *member = value->child; member; member = member->next) {
        struct cursor name = cursor_of(member->string);

        text_printf(yaml, "\n%*s", indent, "");
        if (isalpha((uint8_t)member->string[0]) && cursor_is_all(name, is_plain_byte)
            && !cursor_is_among(name, (const char *[]){"null", "true", "false", NULL}))
            text_add_bytes(yaml, name);
        else
            text_add_json(yaml, name);
        text_add(yaml, ":");
        add_value(member, indent + 2, yaml);
    }
}

void document_format(const cJSON *map, struct text *yaml)
{
    text_add(yaml, "---");
    add_value(map, 0, yaml);
    text_add(yaml, "\n");
}
