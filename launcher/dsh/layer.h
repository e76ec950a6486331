/* Our layer of dsh's settings: the last patch that dsh applies to its rows. All of it is pure. */
#pragma once

#include "launcher/dsh/choices.h"
#include "launcher/limits/limits.h"
#include "lib/base/string_list.h"

/* Every run traps these names, and they exist nowhere. */
#define LAYER_TRAP_DOMAIN ".dsh-airlock.invalid"

/* Among a run's files, where launcher/dsh/plugins/ is copied. */
#define LAYER_FOLDER "dsh"

struct layer_source {
    const struct choices *choices;
    const char *files;            /* the folder of the run's files */
    const char *settings_path;    /* what dsh reads in place of its settings.yaml */
    const cJSON *settings;        /* what that holds; NULL under --setup */
    const char *credentials_path; /* where a later release may keep its cookie's secret */
    const char *command;          /* see choices_command() */
    const cJSON *rows;            /* more patch rows, which come after ours; or NULL */
    const struct limits *limits;  /* or NULL */
    bool has_permissions, is_setup;
    bool is_untested;    /* the release of dsh */
    bool keeps_deepseek; /* for the proof's control: leave on what faces DeepSeek */
};

/* A new patch: a list of rows. */
cJSON *layer_build(const struct layer_source *source);
/* Adds a row to a list, and returns it. */
cJSON *layer_add_row(cJSON *rows, const char *id);
/* The same, but returns the row's config, which replaces the whole of what it had. */
cJSON *layer_configure(cJSON *rows, const char *id);
void layer_turn_off(cJSON *rows, const struct strings *ids);
/* Adds the variables that turn telemetry off, and point DeepSeek's URLs at the trap. */
void layer_add_environment(struct strings *list);
/* Whether a row must stay off, by its id or by its package. Either may be NULL. */
bool layer_unmounts(const char *id, const char *package);
