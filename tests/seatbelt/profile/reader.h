/* Reads the little of Scheme's syntax that profiles use. */
#pragma once

#include "lib/base/arena.h"
#include "lib/base/error.h"

enum form_kind { FORM_LIST, FORM_SYMBOL, FORM_QUOTED_SYMBOL, FORM_STRING, FORM_NUMBER };

struct form {
    enum form_kind kind;
    const char *text; /* empty for a list */
    uint64_t number;
    const struct form *first; /* of a list's items */
    const struct form *next;
    unsigned line;
};

/* `*first` becomes the first top-level form, or NULL if there is none. */
bool forms_read(const char *source, struct arena *arena, const struct form **first, struct error *error);

/* The symbol that a list starts with; empty for any other form, and for NULL. */
const char *form_head(const struct form *form);
/* Whether it is a list of that symbol and exactly `count` more forms. */
bool form_is_call(const struct form *form, const char *head, size_t count);

/* These set the error, with the form's line, and return false. */
bool form_refuse(const struct form *form, const char *why, struct error *error);
bool form_refuse_unbound(const struct form *form, struct error *error);
