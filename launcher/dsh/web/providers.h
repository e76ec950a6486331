/* What follows from the providers and the model that were chosen under --setup. */
#pragma once

#include "launcher/dsh/choices.h"

struct provider_review {
    const struct places *places;
    const struct choices *choices; /* those in force so far */
    const cJSON *before;           /* the settings that setup began with */
    bool can_ask;
};

/* Asks, on the terminal, about each host that `settings` would newly reach. With a yes, the provider is
 * saved, as the chosen model or as another. All else is undone in `settings`, with a word. */
void providers_review(const struct provider_review *review, cJSON *settings);
