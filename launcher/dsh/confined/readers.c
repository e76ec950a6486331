#include "launcher/dsh/confined/readers.h"

#include "launcher/dsh/confined/assignments.h"
#include "launcher/dsh/confined/values.h"
#include "lib/base/memory.h"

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
    cJSON *records = cJSON_GetObjectItemCaseSensitive(file, "records");
    /* Since 0.2 dsh signs its cookies with this, and makes a new one if it must. */
    cJSON_DeleteItemFromObjectCaseSensitive(records, "client-connection/browser-session");
    if (cJSON_GetArraySize(records))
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

cJSON *read_json(const struct reading *reading, struct error *error)
{
    return json_parse(reading->source, error);
}

cJSON *read_search_choice(const struct reading *reading, struct error *error)
{
    static const char *const urls[][2] = {
        {"brave", "BRAVE_BASE_URL"}, {"tavily", "TAVILY_BASE_URL"}, {"searxng", "SEARXNG_URL"}};
    cJSON *values = assignments_parse(reading->source), *choice = cJSON_CreateObject();
    const char *named = json_string(values, "SEARCH_BACKEND"), *search = named && *named ? named : "brave";

    cJSON_AddStringToObject(choice, "search", search);
    for (size_t i = 0; i < COUNT_OF(urls); i++) {
        const char *url = json_string(values, urls[i][1]);

        if (url && *url && cursor_equals_any_case(cursor_of(search), urls[i][0]))
            cJSON_AddStringToObject(choice, "url", url);
    }
    cJSON_Delete(values);
    return choice;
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
