/* What the doctor has found, for a terminal and for a program. */
#pragma once

#include <stdio.h>

#include "lib/base/text.h"

enum health { HEALTH_FAILED, HEALTH_WARNING, HEALTH_NOT_CHECKED, HEALTH_GOOD };

struct diagnosis {
    const char *subject; /* with static lifetime */
    enum health health;
    char *finding;
    char *remedy; /* NULL unless it is a failure or a warning */
};

/* The zero value is empty and ready. */
struct findings {
    struct diagnosis *items;
    size_t count;
    const char *subject; /* of those that are added next */
    FILE *out;           /* each is printed here as it is added; or NULL */
};

/* `remedy` may be NULL. */
void findings_add(struct findings *findings, enum health health, const char *remedy, const char *format, ...)
    PRINTF_LIKE(4);
/* Our errors end with the next step, after a semicolon or on further lines; `remedy` serves those that lack
 * one. Returns false. */
bool findings_add_error(struct findings *findings, enum health health, const struct error *error,
                        const char *remedy);
size_t findings_count(const struct findings *findings, enum health health);
void findings_add_json(const struct findings *findings, struct text *out);
void findings_free(struct findings *findings);
