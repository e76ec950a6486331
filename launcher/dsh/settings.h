/* dsh's settings.yaml outranks every patch. So dsh never reads the file itself, but a copy made here. */
#pragma once

#include "launcher/dsh/model.h"
#include "launcher/paths/run_paths.h"
#include "lib/policy/policy.h"

#define SETTINGS_NAME "settings.yaml"
#define SETTINGS_SELECTION "agent-default-model"

/* The user's settings as an object, which is empty where they have none. */
cJSON *settings_read(const struct run_paths *paths, struct error *error);
/* Removes each section and provider that faces DeepSeek, and adds their names to `removed`. */
void settings_remove_deepseek(cJSON *settings, const struct policy *traps, struct strings *removed);
/* Makes the settings agree with the chosen model. */
void settings_select_model(cJSON *settings, const struct model *model);
/* The copy: all three in turn, with a word to the user about what is removed. */
cJSON *settings_for_dsh(const struct run_paths *paths, const struct model *model, const struct policy *traps,
                        struct error *error);
/* The map of routes, or NULL. */
cJSON *settings_providers(const cJSON *settings);
/* Adds them as YAML that document_parse() reads back the same. */
void settings_format(const cJSON *map, struct text *yaml);
