#include "lib/wire/token_usage.h"

#include "lib/base/memory.h"

enum part { INPUT, CACHE_WRITTEN, CACHE_READ, CACHED, OUTPUT, THOUGHTS, TOTAL };
enum place { AT_TOP, IN_USAGE, IN_DETAILS };

/* As deep as {"response": {"usage": …}}. A tool call's arguments, which the model writes, lie deeper. */
enum { DEEPEST_HOLDER = 2 };
/* The second stands for what no size shows, such as hidden reasoning. */
enum { BYTES_PER_TOKEN = 4, TOKENS_PER_CALL = 1000 };
enum { BLOCK_SIZE = 1024, ENCODED_BLOCK_WEIGHT = 32 };
#define LARGEST UINT64_C(1000000000000)

static const struct {
    const char *name;
    enum place place;
    enum part part;
} counters[] = {
    {"prompt_tokens", IN_USAGE, INPUT},
    {"input_tokens", IN_USAGE, INPUT},
    {"promptTokenCount", IN_USAGE, INPUT},
    {"prompt_eval_count", AT_TOP, INPUT},
    {"cache_creation_input_tokens", IN_USAGE,
     CACHE_WRITTEN}, /* Anthropic leaves these two out of the input */
    {"cache_read_input_tokens", IN_USAGE, CACHE_READ},
    {"cached_tokens", IN_DETAILS, CACHED},
    {"cached_tokens", IN_USAGE, CACHED},
    {"prompt_cache_hit_tokens", IN_USAGE, CACHED},
    {"cachedContentTokenCount", IN_USAGE, CACHED},
    {"completion_tokens", IN_USAGE, OUTPUT},
    {"output_tokens", IN_USAGE, OUTPUT},
    {"candidatesTokenCount", IN_USAGE, OUTPUT},
    {"eval_count", AT_TOP, OUTPUT},
    {"thoughtsTokenCount", IN_USAGE, THOUGHTS},
    {"total_tokens", IN_USAGE, TOTAL},
    {"totalTokenCount", IN_USAGE, TOTAL},
};

/* A stream's framing is many times as large as what it carries, so an estimate goes by these members. */
static const char *const text_names[] = {
    "content",      "text",     "delta",     "response",          "arguments",
    "partial_json", "thinking", "reasoning", "reasoning_content", NULL};

static bool is_named(const struct usage_scanner *scanner, const char *name)
{
    return cursor_equals((struct cursor){scanner->name, scanner->name_size}, name);
}

static bool is_at(const struct usage_scanner *scanner, enum place place)
{
    return place == AT_TOP
        ? scanner->depth == 1
        : scanner->usage_depth && scanner->depth == scanner->usage_depth + (place == IN_DETAILS);
}

/* A stream repeats its counts as they grow. */
static void add_digit(struct usage_scanner *scanner, uint8_t digit)
{
    if (scanner->number < LARGEST)
        scanner->number = scanner->number * 10 + (uint64_t)(digit - '0');
    for (size_t i = 0; i < COUNT_OF(counters); i++) {
        if (is_at(scanner, counters[i].place) && is_named(scanner, counters[i].name)) {
            uint64_t *part = &scanner->parts[counters[i].part];

            scanner->has_new_count |= scanner->number > *part;
            *part = scanner->number > *part ? scanner->number : *part;
        }
    }
}

/* No string of JSON's holds a line end, so a stray quote in a comment between events does no harm. */
static void read_in_string(struct usage_scanner *scanner, uint8_t byte)
{
    if (byte == '\n' || (byte == '"' && !scanner->after_backslash))
        scanner->in_string = false;
    else if (scanner->name_size < USAGE_NAME_LIMIT)
        scanner->name[scanner->name_size++] = (char)byte;
    scanner->text_size += scanner->in_text && scanner->in_string;
    scanner->after_backslash = byte == '\\' && !scanner->after_backslash;
}

static void read_outside_string(struct usage_scanner *scanner, uint8_t byte)
{
    if (byte_is_digit(byte) && scanner->in_value) {
        add_digit(scanner, byte);
        return;
    }
    if (byte == '{' && scanner->in_value && scanner->depth <= DEEPEST_HOLDER
        && (is_named(scanner, "usage") || is_named(scanner, "usageMetadata")))
        scanner->usage_depth = scanner->depth + 1;
    if (byte == '}' && scanner->depth == scanner->usage_depth)
        scanner->usage_depth = 0;
    scanner->depth += (byte == '{') - (byte == '}' && scanner->depth);
    if (scanner->has_new_count && !scanner->depth) {
        scanner->has_new_count = false;
        scanner->text_size = 0;
    }
    scanner->in_text = byte == '"' && scanner->in_value
        && cursor_is_among((struct cursor){scanner->name, scanner->name_size}, text_names);
    scanner->in_value = (byte == ':' && scanner->depth) || (scanner->in_value && byte_is_space(byte));
    scanner->in_string = byte == '"';
    scanner->name_size = scanner->in_string ? 0 : scanner->name_size;
    scanner->number = 0;
}

void usage_scan(struct usage_scanner *scanner, struct cursor bytes)
{
    for (size_t i = 0; i < bytes.size; i++)
        (scanner->in_string ? read_in_string : read_outside_string)(scanner, (uint8_t)bytes.data[i]);
}

uint64_t usage_request_size(struct cursor body)
{
    uint64_t size = 0;

    for (struct cursor block; cursor_take(&body, BLOCK_SIZE, &block);)
        size += cursor_is_all(block, byte_is_base64) ? ENCODED_BLOCK_WEIGHT : BLOCK_SIZE;
    return size + body.size;
}

uint64_t usage_estimate(uint64_t request_size)
{
    return TOKENS_PER_CALL + request_size / BYTES_PER_TOKEN;
}

/* Some hosts count reasoning only in the total, and some gateways give cached input in both ways. Anthropic
 * opens a stream with an output of 1, and gives the true number at its end. */
struct token_usage usage_result(const struct usage_scanner *scanner, uint64_t request_size, bool is_whole)
{
    const uint64_t *parts = scanner->parts;
    uint64_t input = parts[INPUT] + (parts[TOTAL] ? 0 : parts[CACHE_WRITTEN] + parts[CACHE_READ]);
    uint64_t output = parts[OUTPUT] + parts[THOUGHTS], estimated = scanner->text_size / BYTES_PER_TOKEN;

    if (!input && !parts[TOTAL])
        estimated += usage_estimate(request_size);
    else if (!is_whole && output <= 1)
        estimated += usage_estimate(0);
    return (struct token_usage){input, parts[CACHED] ? parts[CACHED] : parts[CACHE_READ],
                                parts[TOTAL] > input + output ? parts[TOTAL] - input : output, estimated};
}
