#include "lib/wire/json_fields.h"

#include <stdio.h>
#include <string.h>

#include "lib/base/json.h"

/* White space, and the bytes of a byte order mark. */
static bool may_precede_object(uint8_t byte)
{
    return byte && strchr(" \t\r\n\xef\xbb\xbf", byte);
}

static void keep(struct json_fields *fields, struct cursor bytes)
{
    bytes = cursor_take_at_most(&bytes, JSON_STRING_LIMIT - fields->size);
    if (fields->depth == 1 && bytes.size) {
        memcpy(fields->string + fields->size, bytes.data, bytes.size);
        fields->size += bytes.size;
    }
}

static void report_string(struct json_fields *fields, json_field_callback *on_field, void *owner)
{
    cJSON *decoded = cJSON_ParseWithLength(fields->string, fields->size);
    const char *string = cJSON_GetStringValue(decoded);

    fields->string[fields->size] = '\0';
    if (!string)
        string = fields->string + 1;
    if (!fields->in_value)
        snprintf(fields->name, sizeof fields->name, "%s", string);
    on_field(owner, fields->name, fields->in_value ? string : NULL);
    cJSON_Delete(decoded);
}

/* Whether a backslash applies to the byte after the run. */
static bool ends_in_escape(struct cursor run, bool starts_escaped)
{
    size_t count = 0;

    while (count < run.size && run.data[run.size - 1 - count] == '\\')
        count++;
    return (count + (count == run.size && starts_escaped)) % 2;
}

/* Takes up to the end of the string, or of the bytes. Returns whether the string has ended. */
static bool take_string(struct json_fields *fields, struct cursor *bytes)
{
    while (fields->in_string && bytes->size) {
        const char *quote = memchr(bytes->data, '"', bytes->size);
        struct cursor run = {bytes->data, quote ? (size_t)(quote - bytes->data) : bytes->size};
        bool is_escaped = ends_in_escape(run, fields->after_backslash);

        fields->in_string = !quote || is_escaped;
        fields->after_backslash = !quote && is_escaped;
        keep(fields, cursor_take_at_most(bytes, run.size + 1));
    }
    return !fields->in_string;
}

static void read_punctuation(struct json_fields *fields, char byte)
{
    if (byte == '"') {
        fields->in_string = true;
        fields->size = 0;
        keep(fields, cursor_of("\""));
    } else if (byte == '{' || byte == '[') {
        fields->depth++;
    } else if ((byte == '}' || byte == ']') && --fields->depth == 0) {
        fields->place = FIELDS_AFTER;
    } else if (fields->depth == 1 && (byte == ':' || byte == ',')) {
        fields->in_value = byte == ':';
    }
}

void json_fields_scan(struct json_fields *fields, struct cursor bytes, json_field_callback *on_field,
                      void *owner)
{
    if (fields->place == FIELDS_BEFORE) {
        cursor_take_while(&bytes, may_precede_object);
        if (bytes.size)
            fields->place = cursor_starts_with(bytes, "{") ? FIELDS_INSIDE : FIELDS_AFTER;
    }
    while (fields->place == FIELDS_INSIDE && bytes.size) {
        if (!fields->in_string)
            read_punctuation(fields, cursor_take_at_most(&bytes, 1).data[0]);
        else if (take_string(fields, &bytes) && fields->depth == 1)
            report_string(fields, on_field, owner);
    }
}

bool json_fields_are_over(const struct json_fields *fields)
{
    return fields->place == FIELDS_AFTER;
}
