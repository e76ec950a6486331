/* Finds the tokens that a model's host reports in a reply, as it streams past, in constant memory. It knows
 * the APIs of OpenAI, Anthropic, Gemini and Ollama: one JSON value, or many as events or lines. */
#pragma once

#include "lib/base/cursor.h"

struct token_usage {
    uint64_t input;  /* with those from a cache */
    uint64_t cached; /* of the input */
    uint64_t output; /* with those spent on reasoning */
};

enum { USAGE_NAME_LIMIT = 32, USAGE_PARTS = 7 };

/* The zero value is ready. */
struct usage_scanner {
    uint64_t depth;       /* of objects */
    uint64_t usage_depth; /* of the usage object that is open, or 0 */
    bool in_string, after_backslash, in_value, has_usage;
    char name[USAGE_NAME_LIMIT]; /* the last string, as far as it fits */
    size_t name_size;
    uint64_t number;
    uint64_t parts[USAGE_PARTS];
};

void usage_scan(struct usage_scanner *scanner, struct cursor bytes);
/* What has been reported so far. False if that is nothing. */
bool usage_result(const struct usage_scanner *scanner, struct token_usage *usage);
