#include "launcher/dsh/confined/readers.h"

#include "launcher/dsh/confined/assignments.h"
#include "launcher/dsh/confined/validation.h"
#include "launcher/dsh/confined/values.h"
#include "lib/base/text.h"

cJSON *read_yaml(const struct reading *reading, struct error *error)
{
    return document_parse(reading->name, reading->source, error);
}

cJSON *read_assignments(const struct reading *reading, struct error *error)
{
    return assignments_parse(reading->source);
}

/* Since 0.1.1 the keys lie under `refs`. Other credentials stay, so that the file counts as not all taken. */
static cJSON *flatten(cJSON *file)
{
    if (!json_count(file, "version"))
        return file;

    cJSON *keys = cJSON_IsObject(json_member(file, "refs"))
        ? cJSON_DetachItemFromObjectCaseSensitive(file, "refs")
        : cJSON_CreateObject();
    if (cJSON_GetArraySize(json_member(file, "records")))
        cJSON_AddObjectToObject(keys, "records");
    cJSON_Delete(file);
    return keys;
}

/* dsh names a key after its route, and we after the provider. */
cJSON *read_credentials(const struct reading *reading, struct error *error)
{
    cJSON *keys = flatten(read_yaml(reading, error));

    if (json_member(keys, "GOOGLE_API_KEY") && !json_member(keys, "GEMINI_API_KEY"))
        cJSON_AddItemToObject(keys, "GEMINI_API_KEY",
                              cJSON_DetachItemFromObjectCaseSensitive(keys, "GOOGLE_API_KEY"));
    return keys;
}

cJSON *read_draft(const struct reading *reading, struct error *error)
{
    cJSON *draft = json_parse(reading->source, error);

    if (!draft || cJSON_IsObject(draft))
        return draft;
    fail(error, "they are not a YAML map of sections");
    cJSON_Delete(draft);
    return NULL;
}

cJSON *read_checked_draft(const struct reading *reading, struct error *error)
{
    struct strings undone = {0};
    cJSON *draft = read_draft(reading, error);
    cJSON *settings = draft ? settings_validate(reading->before, draft, &undone) : NULL;

    for (size_t i = 0; i < undone.count && i < SHOWN_CHANGE_LIMIT; i++) {
        struct text place = {0};

        text_add_json(&place, cursor_of(undone.items[i]));
        tell_user("%s is not kept: --setup does not take that setting, or that value", text_string(&place));
        text_free(&place);
    }
    strings_free(&undone);
    cJSON_Delete(draft);
    return settings;
}

cJSON *read_composition(const struct reading *reading, struct error *error)
{
    cJSON *rows = read_yaml(reading, error);
    struct error cause;

    if (!rows)
        return NULL;

    bool is_safe = composition_check(rows, reading->terms, &cause);
    cJSON_Delete(rows);
    return is_safe ? cJSON_CreateTrue() : cJSON_CreateString(cause.text);
}

cJSON *read_deepseek_rows(const struct reading *reading, struct error *error)
{
    cJSON *rows = read_yaml(reading, error), *found = rows ? cJSON_CreateArray() : NULL;

    composition_list_deepseek(rows, reading->terms, found);
    cJSON_Delete(rows);
    return found;
}
