#include "launcher/dsh/settings.h"

#include <ctype.h>
#include <stdlib.h>

#include "launcher/dsh/deepseek.h"
#include "launcher/dsh/document.h"

/* With settings read-only, nobody could dismiss the web UI's welcome notice. This is the pinned dsh's. */
#define WELCOME_NOTICE "2026-08-13.1"

cJSON *settings_read(const struct run_paths *paths, struct error *error)
{
    cJSON *settings = document_read(paths, SETTINGS_NAME, error);

    if (!settings) {
        fail_within(error, "dsh's settings cannot be used; fix the file, or move it away");
        return NULL;
    }
    if (cJSON_IsObject(settings))
        return settings;

    bool is_empty = cJSON_IsNull(settings);
    cJSON_Delete(settings);
    fail(error, "%s/" SETTINGS_NAME " must be a map of sections; fix it, or move it away",
         paths->dsh_settings);
    return is_empty ? cJSON_CreateObject() : NULL;
}

cJSON *settings_providers(const cJSON *settings)
{
    return cJSON_GetObjectItemCaseSensitive(json_member(settings, "llm-pi-ai"), "providers");
}

static void remove_members(cJSON *map, const struct policy *traps, struct strings *removed)
{
    for (cJSON *member = cJSON_IsObject(map) ? map->child : NULL, *next; member; member = next) {
        next = member->next;
        if (deepseek_is_in_name(member->string) || deepseek_is_in_settings(traps, member)) {
            strings_add(removed, member->string);
            cJSON_Delete(cJSON_DetachItemViaPointer(map, member));
        }
    }
}

void settings_remove_deepseek(cJSON *settings, const struct policy *traps, struct strings *removed)
{
    remove_members(settings_providers(settings), traps, removed);
    remove_members(settings, traps, removed);
}

void settings_select_model(cJSON *settings, const struct model *model)
{
    const cJSON *selection = json_member(settings, SETTINGS_SELECTION);

    if (!model->label)
        return;

    cJSON *route = cJSON_GetObjectItemCaseSensitive(settings_providers(settings), model->route);
    if (cJSON_IsObject(route))
        model_fill_route(model, route);
    /* A selection of the same model stays, for the reasoning effort that it may hold. */
    if (!cursor_equals(cursor_of(json_string(selection, "provider")), model->route)
        || !cursor_equals(cursor_of(json_string(selection, "model")), model->id))
        cJSON_DeleteItemFromObjectCaseSensitive(settings, SETTINGS_SELECTION);
}

cJSON *settings_for_dsh(const struct run_paths *paths, const struct model *model, const struct policy *traps,
                        struct error *error)
{
    cJSON *settings = settings_read(paths, error);
    struct strings removed = {0};

    if (!settings)
        return NULL;
    settings_remove_deepseek(settings, traps, &removed);
    settings_select_model(settings, model);
    for (size_t i = 0; i < removed.count; i++)
        tell_user("\"%s\" in %s/" SETTINGS_NAME " points at DeepSeek, so it is ignored", removed.items[i],
                  paths->dsh_settings);
    cJSON_DeleteItemFromObjectCaseSensitive(settings, "ui-onboarding");
    cJSON_AddStringToObject(cJSON_AddObjectToObject(settings, "ui-onboarding"), "welcomeNoticeVersion",
                            WELCOME_NOTICE);
    strings_free(&removed);
    return settings;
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

void settings_format(const cJSON *map, struct text *yaml)
{
    text_add(yaml, "---");
    add_value(map, 0, yaml);
    text_add(yaml, "\n");
}
