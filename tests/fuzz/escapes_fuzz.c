/* Each escape leaves only text, and each encoding reads back. */
#include <stdlib.h>
#include <string.h>

#include "lib/base/json.h"
#include "lib/base/text.h"

static bool is_no_control(uint8_t byte)
{
    return byte >= ' ' && byte != 0x7f;
}

static bool is_no_markup(uint8_t byte)
{
    return byte == '\n' || byte == '\t' || (is_no_control(byte) && !strchr("<>\"'", byte));
}

static void check_escape(void (*add)(struct text *, struct cursor), bool (*is_safe)(uint8_t),
                         struct cursor input)
{
    struct text text = {0};

    add(&text, input);
    if (!cursor_is_utf8(text_cursor(&text)) || !cursor_is_all(text_cursor(&text), is_safe))
        abort();
    text_free(&text);
}

static void check_json(struct cursor input)
{
    struct text text = {0};

    text_add_json(&text, input);

    cJSON *string = json_parse(text_cursor(&text), NULL);
    bool is_clean = cursor_is_utf8(input) && !memchr(input.data, '\0', input.size);
    if (!cJSON_IsString(string) || (is_clean && !cursor_equals(input, string->valuestring)))
        abort();
    cJSON_Delete(string);
    text_free(&text);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    struct cursor input = {(const char *)data, size};
    struct text encoded = {0}, decoded = {0};

    check_escape(text_add_printable, is_no_control, input);
    check_escape(text_add_markup, is_no_markup, input);
    check_json(input);
    text_add_base64(&encoded, input);
    if (!text_add_from_base64(&decoded, text_cursor(&encoded))
        || !cursor_equals_secret(text_cursor(&decoded), input))
        abort();
    text_add_from_base64(&decoded, input);
    text_add_from_percent(&decoded, input);
    text_free(&encoded);
    text_free(&decoded);
    return 0;
}
