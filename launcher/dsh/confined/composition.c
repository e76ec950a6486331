#include "launcher/dsh/confined/composition.h"

#include "lib/base/memory.h"

static const char *const vital_rows[] = {"settings", "llm-pi-ai", "agent-default-model", "web"};

static const cJSON *last_config(const cJSON *rows, const char *id)
{
    const cJSON *row, *config = NULL;

    cJSON_ArrayForEach (row, rows)
        if (cursor_equals(cursor_of(json_string(row, "id")), id) && json_member(row, "config"))
            config = json_member(row, "config");
    return config;
}

static bool check_rows(const cJSON *rows, const struct composition_terms *terms, struct error *error)
{
    const cJSON *row;

    cJSON_ArrayForEach (row, rows) {
        const char *id = json_string(row, "id"), *package = json_string(row, "name");
        const cJSON *config = json_member(row, "config");

        /* An expression in place of `true` counts as on. */
        if (json_flag(row, "disabled"))
            continue;
        if (cJSON_IsArray(config) && json_member(row, "group")) {
            if (!check_rows(config, terms, error))
                return false;
        } else if (terms->faces_deepseek(terms->traps, row)) {
            return fail(error, "the plugin \"%s\" (%s) points at DeepSeek and is still turned on",
                        id ? id : "", package ? package : "no package");
        }
    }
    return true;
}

static bool is_in_force(const cJSON *rows, const char *id, const cJSON *config)
{
    const cJSON *row;
    bool found = false;

    cJSON_ArrayForEach (row, rows) {
        if (!cursor_equals(cursor_of(json_string(row, "id")), id) || json_flag(row, "disabled"))
            continue;
        if (!cJSON_Compare(json_member(row, "config"), config, true))
            return false;
        found = true;
    }
    return found;
}

bool composition_check(const cJSON *rows, const struct composition_terms *terms, struct error *error)
{
    if (!cJSON_IsArray(rows))
        return fail(error, "dsh printed no list of rows");
    if (!check_rows(rows, terms, error))
        return false;
    for (size_t i = 0; i < COUNT_OF(vital_rows); i++)
        if (!is_in_force(rows, vital_rows[i], last_config(terms->layer, vital_rows[i])))
            return fail(error,
                        "the plugin \"%s\" is missing, is turned off, or differs from what dsh-airlock set",
                        vital_rows[i]);
    return true;
}
