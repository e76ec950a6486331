/* Finds the tokens that a model's host reports in a reply, as it streams past, in constant memory. It knows
 * the APIs of OpenAI, Anthropic, Gemini and Ollama: one JSON value, or many as events or lines. */
#pragma once

#include "lib/base/cursor.h"

struct token_usage {
    uint64_t input;     /* with those from a cache */
    uint64_t cached;    /* of the input */
    uint64_t output;    /* with those spent on reasoning */
    uint64_t estimated; /* by us, for what the host did not report; no part of the others */
};

enum { USAGE_NAME_LIMIT = 32, USAGE_PARTS = 7 };

/* The zero value is ready. */
struct usage_scanner {
    uint64_t depth;       /* of objects */
    uint64_t usage_depth; /* of the usage object that is open, or 0 */
    bool in_string, after_backslash, in_value;
    bool in_text;                /* the string is of the model's writing */
    bool has_new_count;          /* in the value or event that is open */
    uint64_t text_size;          /* in bytes, since the last that had one */
    char name[USAGE_NAME_LIMIT]; /* the last string, as far as it fits */
    size_t name_size;
    uint64_t number;
    uint64_t parts[USAGE_PARTS];
};

void usage_scan(struct usage_scanner *scanner, struct cursor bytes);
/* A body's size as an estimate takes it. A picture costs far fewer tokens than its base64 would as text. */
uint64_t usage_request_size(struct cursor body);
/* For a call with a body of that size, of which the host has said nothing. */
uint64_t usage_estimate(uint64_t request_size);
/* What the call has cost so far, which is never nothing. `is_whole` unless the reply broke off. */
struct token_usage usage_result(const struct usage_scanner *scanner, uint64_t request_size, bool is_whole);
