#include "launcher/dsh/web/validation.h"

#include <ctype.h>
#include <string.h>

#include "launcher/dsh/document.h"
#include "lib/base/embedded.h"
#include "lib/base/file.h"
#include "lib/base/memory.h"
#include "lib/base/text.h"

#define SHAPE_PATH "launcher/dsh/web/assets/shape.yaml"

enum { TEXT_LIMIT = 2048, DRAFT_LIMIT = 256 * 1024 };

static bool is_name_byte(uint8_t byte)
{
    return isalnum(byte) || byte == '-' || byte == '_' || byte == '.';
}

static bool is_name(const char *string)
{
    return isalnum((uint8_t)string[0]) && cursor_is_all(cursor_of(string), is_name_byte);
}

static bool is_printable(const char *string)
{
    struct text shown = {0};

    text_add_printable(&shown, cursor_of(string));

    bool is_same = cursor_equals(text_cursor(&shown), string);
    text_free(&shown);
    return is_same;
}

static bool fits_scalar(struct cursor kinds, const cJSON *value)
{
    const char *string = cJSON_GetStringValue(value);
    struct cursor word;

    if (cursor_equals(kinds, "count"))
        return cJSON_IsNumber(value) && value->valueint > 0 && value->valueint == value->valuedouble;
    if (!string || !*string || strlen(string) > TEXT_LIMIT)
        return false;
    if (cursor_equals(kinds, "name"))
        return is_name(string);
    if (cursor_equals(kinds, "text"))
        return is_printable(string);
    while (cursor_take_item(&kinds, '|', &word))
        if (cursor_equals(word, string))
            return true;
    return false;
}

static const cJSON *shape_of_member(const cJSON *shape, const char *name)
{
    if (!is_name(name))
        return NULL;
    return json_member(shape, name) ? json_member(shape, name) : json_member(shape, "*");
}

/* The item at that place, or in a list of models the one with the same id. */
static const cJSON *counterpart(const cJSON *before, const cJSON *member)
{
    const cJSON *item;

    if (member->string)
        return json_member(before, member->string);
    cJSON_ArrayForEach (item, before)
        if (cJSON_Compare(json_member(item, "id"), json_member(member, "id"), true))
            return item;
    return NULL;
}

/* A new value, or NULL for none. */
static cJSON *vet(const cJSON *shape, const cJSON *before, const cJSON *after, const char *place,
                  struct strings *undone)
{
    const cJSON *member;

    if (cJSON_Compare(before, after, true)
        || (cJSON_IsString(shape) && fits_scalar(cursor_of(shape->valuestring), after)))
        return cJSON_Duplicate(after, true);
    if (!shape || cJSON_IsString(shape) || shape->type != after->type) {
        strings_add(undone, place);
        return cJSON_Duplicate(before, true);
    }

    cJSON *kept = cJSON_Duplicate(after, false);
    cJSON_ArrayForEach (member, after) {
        const char *name = member->string;
        char *inner = format_string("%s%s%s", place, *place && name ? "." : "", name ? name : "[]");
        cJSON *value = vet(name ? shape_of_member(shape, name) : shape->child, counterpart(before, member),
                           member, inner, undone);

        if (value && name)
            cJSON_AddItemToObject(kept, name, value);
        else if (value)
            cJSON_AddItemToArray(kept, value);
        free(inner);
    }
    return kept;
}

cJSON *settings_validate(const cJSON *before, const cJSON *after, struct strings *undone)
{
    cJSON *shape = document_parse(SHAPE_PATH, cursor_of(embedded_find(SHAPE_PATH)), NULL);
    cJSON *kept = vet(shape, before, after, "", undone);

    cJSON_Delete(shape);
    return kept;
}

cJSON *settings_load_draft(const struct run_paths *scratch, const char *path, const cJSON *before,
                           struct strings *undone, struct error *error)
{
    char *resolved = boundary_resolve(&scratch->boundary, path, error);
    struct text content = {0};
    cJSON *draft = resolved && file_read(resolved, DRAFT_LIMIT, &content, error)
        ? document_ask(scratch, read_json, &(struct reading){resolved, text_cursor(&content)}, error)
        : NULL;
    cJSON *kept = draft && cJSON_IsObject(draft) ? settings_validate(before, draft, undone) : NULL;

    if (draft && !kept)
        fail(error, "they are not a YAML map of sections");
    cJSON_Delete(draft);
    text_free(&content);
    free(resolved);
    return kept;
}
