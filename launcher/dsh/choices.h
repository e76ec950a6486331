/* The model, the other providers and the search that a user has chosen, kept as model.json, providers.json
 * and search.json among their settings. */
#pragma once

#include "launcher/dsh/model.h"
#include "launcher/dsh/search.h"
#include "lib/base/places.h"

/* The zero value is empty. Each has a route of its own. */
struct models {
    struct model *items;
    size_t count;
};

struct choices {
    struct model model;
    struct models
        others; /* the providers that dsh's picker may switch to; their models' names mean nothing */
    struct search search;
};

/* Choices as they are typed. A NULL `model` or `search` is no choice. */
struct typed_choices {
    const char *model, *base_url;
    const char *search, *search_url;
};

/* What is typed, and for the rest what is saved. A project has its own model, and the shared search until it
 * chooses one. Free the choices whatever the result. */
MUST_CHECK bool choices_load(struct choices *choices, const struct places *places,
                             const struct typed_choices *typed, struct error *error);
/* Saves what is typed, unless any of it is wrong. `choices` gets only that. Free it whatever the result. */
MUST_CHECK bool choices_save(struct choices *choices, const struct places *places,
                             const struct typed_choices *typed, struct error *error);
MUST_CHECK bool choices_save_model(const struct places *places, const struct model *model,
                                   struct error *error);
MUST_CHECK bool choices_save_others(const struct places *places, const struct models *others,
                                    struct error *error);
/* `kind` is "model", "providers" or "search". */
bool choices_have_saved(const struct places *places, const char *kind);
void choices_free(struct choices *choices);

/* Adds a copy, in place of any with the same route. */
void models_put(struct models *models, const struct model *model);
/* NULL where none has that route. */
const struct model *models_find(const struct models *models, const char *route);
void models_free(struct models *models);

/* The allowlist document that the choices add to a run, allocated. */
char *choices_rules(const struct choices *choices, const struct places *places);
/* Fails, with the command that stores it, where a key is named and not stored. */
MUST_CHECK bool choices_check_key(const struct places *places, const char *key, struct error *error);
/* "dsh-airlock", with the project if there is one, for commands that the user is told to type. Allocated. */
char *choices_command(const struct places *places);
