#include "launcher/dsh/confined/composition.h"

#include "lib/base/memory.h"

/* The members that must be as the layer has them. */
static const struct vital {
    const char *id, *member;
} vitals[] = {
    {"settings", "config"}, {"llm-pi-ai", "config"}, {"agent-default-model", "config"},
    {"web", "config"},      {"sandbox", "config"},   {"agent-loop", "inject"},
};

static const cJSON *last_set(const cJSON *rows, const struct vital *vital)
{
    const cJSON *row, *value = NULL;

    cJSON_ArrayForEach (row, rows)
        if (cursor_equals(cursor_of(json_string(row, "id")), vital->id) && json_member(row, vital->member))
            value = json_member(row, vital->member);
    return value;
}

static bool is_group(const cJSON *row)
{
    return cJSON_IsArray(json_member(row, "config")) && json_member(row, "group");
}

/* Later releases keep an agent preset's rows in its config, where no patch reaches them singly. */
static bool faces_deepseek(const cJSON *row, const struct composition_terms *terms)
{
    const cJSON *config = json_member(row, "config"), *inner;
    const cJSON *nested = is_group(row) ? config : json_member(config, "plugins");

    /* An expression in place of `true` counts as on. */
    if (json_flag(row, "disabled"))
        return false;
    cJSON_ArrayForEach (inner, nested)
        if (faces_deepseek(inner, terms))
            return true;
    return !is_group(row) && terms->faces_deepseek(terms->traps, row);
}

void composition_list_deepseek(const cJSON *rows, const struct composition_terms *terms, cJSON *found)
{
    const cJSON *row;

    cJSON_ArrayForEach (row, rows) {
        const char *id = json_string(row, "id");

        if (!faces_deepseek(row, terms))
            continue;
        if (is_group(row))
            composition_list_deepseek(json_member(row, "config"), terms, found);
        else
            cJSON_AddItemToArray(found, cJSON_CreateString(id ? id : ""));
    }
}

static bool is_in_force(const cJSON *rows, const struct vital *vital, const cJSON *value)
{
    const cJSON *row;
    bool found = false;

    cJSON_ArrayForEach (row, rows) {
        if (!cursor_equals(cursor_of(json_string(row, "id")), vital->id) || json_flag(row, "disabled"))
            continue;
        if (!cJSON_Compare(json_member(row, vital->member), value, true))
            return false;
        found = true;
    }
    return found;
}

bool composition_check(const cJSON *rows, const struct composition_terms *terms, struct error *error)
{
    if (!cJSON_IsArray(rows))
        return fail(error, "dsh printed no list of rows");

    cJSON *found = cJSON_CreateArray();
    composition_list_deepseek(rows, terms, found);

    bool is_clear = !found->child
        || fail(error, "the plugin \"%s\" points at DeepSeek and is still turned on",
                found->child->valuestring);
    cJSON_Delete(found);
    for (const struct vital *vital = vitals; is_clear && vital < vitals + COUNT_OF(vitals); vital++)
        if (!is_in_force(rows, vital, last_set(terms->layer, vital)))
            return fail(error,
                        "the plugin \"%s\" is missing, is turned off, or differs from what dsh-airlock set",
                        vital->id);
    return is_clear;
}
