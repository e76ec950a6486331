/* cJSON would take most of the time that a million records are allowed, so this splits the line, and leaves
 * only escapes and lists to cJSON. */
#include "lib/log/record.h"

#include <stddef.h>
#include <string.h>
#include <time.h>

#include "lib/base/json.h"
#include "lib/base/memory.h"

enum type { TYPE_NUMBER, TYPE_STRING, TYPE_LIST, TYPE_FLAG };

/* clang-format off */
#define NAMED(name, member, type) {name, sizeof(name) - 1, offsetof(struct record, member), type}
#define NUMBER(member) NAMED(#member, member, TYPE_NUMBER)
#define STRING(member) NAMED(#member, member, TYPE_STRING)

/* The commonest first. */
static const struct member {
    const char *name;
    size_t name_size, offset;
    enum type type;
} members[] = {
    NUMBER(seq), STRING(time), NAMED("event", event_name, TYPE_STRING), NUMBER(id), STRING(prev),
    NAMED("verdict", verdict_name, TYPE_STRING), STRING(host), NUMBER(port), STRING(reason), STRING(rule),
    NUMBER(sent), NUMBER(received), NUMBER(ms), STRING(source),
    STRING(method), STRING(path), STRING(model), STRING(key),
    NAMED("headers", headers, TYPE_LIST), NAMED("fields", fields, TYPE_LIST), NUMBER(body_bytes),
    STRING(body_sha256), STRING(via), STRING(asked), STRING(alias), STRING(address), STRING(detail),
    STRING(failure), STRING(protocol), STRING(answer), STRING(of), NUMBER(count), NUMBER(lost),
    NUMBER(continues), NUMBER(status), NAMED("was_relayed", was_relayed, TYPE_FLAG),
    NAMED("needs_manifest", needs_manifest, TYPE_FLAG),
    NUMBER(version), NUMBER(run), NUMBER(part), STRING(project), STRING(workspace), STRING(rules),
    STRING(allowlist), STRING(ssh_agent), NAMED("sockets", sockets, TYPE_LIST),
    STRING(program), STRING(platform), STRING(company_proxy), STRING(signer), STRING(next), STRING(signature),
    NAMED("amends", amends, TYPE_FLAG), STRING(action), STRING(subject), NAMED("models", models, TYPE_LIST),
    NAMED("may_reach_deepseek", may_reach_deepseek, TYPE_FLAG), NAMED("secrets", secrets, TYPE_LIST),
    NAMED("local_servers", local_servers, TYPE_FLAG),
    NUMBER(input_tokens), NUMBER(cached_tokens), NUMBER(output_tokens), NUMBER(estimated_tokens),
    NAMED("unreported", unreported, TYPE_FLAG),
};
/* clang-format on */

static const char *const event_names[] = {
    [EVENT_START] = "start",     [EVENT_STOP] = "stop",           [EVENT_CONNECT] = "connect",
    [EVENT_REQUEST] = "request", [EVENT_CLOSE] = "close",         [EVENT_DNS] = "dns",
    [EVENT_DIRECT] = "direct",   [EVENT_RELOAD] = "reload",       [EVENT_ASK] = "ask",
    [EVENT_OMITTED] = "omitted", [EVENT_UNWATCHED] = "unwatched", [EVENT_FAILED] = "failed",
    [EVENT_LIMIT] = "limit",     [EVENT_USAGE] = "usage",
};

/* cursor_take_at_most() for a size that is known to be there, in a form that the compiler can inline. */
static struct cursor take(struct cursor *json, size_t size)
{
    struct cursor taken = {json->data, size};

    *json = (struct cursor){json->data + size, json->size - size};
    return taken;
}

/* The next byte that is not white space, or NUL. */
static char peek(struct cursor *json)
{
    while (json->size && (*json->data == ' ' || *json->data == '\t' || *json->data == '\r'))
        take(json, 1);
    return json->size ? *json->data : '\0';
}

static bool skip(struct cursor *json, char expected)
{
    return peek(json) == expected && take(json, 1).size;
}

/* With its quotes. */
static bool take_string(struct cursor *json, struct cursor *string, bool *has_escapes)
{
    if (peek(json) != '"')
        return false;

    const char *quote = memchr(json->data + 1, '"', json->size - 1);
    size_t end = quote ? (size_t)(quote - json->data) : json->size;
    *has_escapes = memchr(json->data, '\\', end) != NULL;
    if (*has_escapes)
        for (end = 1; end < json->size && json->data[end] != '"';)
            end += json->data[end] == '\\' ? 2 : 1;
    if (end >= json->size)
        return false;
    *string = take(json, end + 1);
    return true;
}

/* Any value, up to the comma or brace that ends it. Only its nesting is checked. */
static bool take_value(struct cursor *json, struct cursor *value)
{
    struct cursor whole = *json, string;
    size_t depth = 0;
    bool has_escapes;

    for (char next; (next = peek(json)) && (depth || (next != ',' && next != '}' && next != ']'));) {
        depth += (next == '[' || next == '{') - (next == ']' || next == '}');
        if (next != '"')
            take(json, 1);
        else if (!take_string(json, &string, &has_escapes))
            return false;
    }
    *value = cursor_trim(take(&whole, whole.size - json->size));
    return value->size > 0;
}

static bool read_string(struct record *record, struct cursor *json, struct cursor *value)
{
    struct cursor quoted;
    bool has_escapes;

    if (!take_string(json, &quoted, &has_escapes))
        return false;
    *value = (struct cursor){quoted.data + 1, quoted.size - 2};
    if (!has_escapes)
        return true;

    cJSON *string = json_parse(quoted, NULL);
    if (!string)
        return false;
    strings_add(&record->decoded, cJSON_GetStringValue(string));
    *value = cursor_of(record->decoded.items[record->decoded.count - 1]);
    cJSON_Delete(string);
    return true;
}

static const struct member *find_member(struct cursor name)
{
    for (const struct member *member = members; member < members + COUNT_OF(members); member++)
        if (member->name_size == name.size && member->name[0] == name.data[0]
            && memcmp(member->name, name.data, name.size) == 0)
            return member;
    return NULL;
}

/* A member that is unknown, or null, is passed over. */
static bool read_member(struct record *record, struct cursor *json)
{
    struct cursor name, value;

    if (!read_string(record, json, &name) || !skip(json, ':'))
        return false;

    const struct member *member = find_member(name);
    if (!member || peek(json) == 'n')
        return take_value(json, &value);

    void *place = (char *)record + member->offset;
    if (member->type == TYPE_FLAG) {
        *(bool *)place = peek(json) == 't';
        return take_value(json, &value);
    }
    if (member->type == TYPE_NUMBER)
        return take_value(json, &value) && cursor_to_number(value, 10, INT64_MAX, place);
    return member->type == TYPE_STRING ? read_string(record, json, place) : take_value(json, place);
}

static enum record_event event_named(struct cursor name)
{
    for (size_t event = EVENT_START; name.size && event < COUNT_OF(event_names); event++)
        if (name.data[0] == event_names[event][0] && cursor_equals(name, event_names[event]))
            return (enum record_event)event;
    return EVENT_UNKNOWN;
}

bool record_parse(struct record *record, struct cursor line)
{
    struct cursor json = line;

    record_free(record);
    record->line = line;
    if (!skip(&json, '{'))
        return false;
    do
        if (!read_member(record, &json))
            return false;
    while (skip(&json, ','));
    record->event = event_named(record->event_name);
    record->omitted_event = event_named(record->of);
    if (cursor_equals(record->verdict_name, verdict_name(VERDICT_ALLOW)))
        record->verdict = VERDICT_ALLOW;
    else if (cursor_equals(record->verdict_name, verdict_name(VERDICT_TRAP)))
        record->verdict = VERDICT_TRAP;
    return skip(&json, '}') && !peek(&json) && !json.size && record->event_name.size
        && record->port <= UINT16_MAX;
}

void record_free(struct record *record)
{
    strings_free(&record->decoded);
    *record = (struct record){0};
}

bool record_answer_grants(struct cursor answer)
{
    return cursor_equals(answer, "once") || cursor_equals(answer, "always");
}

void record_list(struct cursor list, struct strings *items)
{
    cJSON *array = list.size ? json_parse(list, NULL) : NULL, *item;

    cJSON_ArrayForEach (item, array)
        if (cJSON_IsString(item))
            strings_add(items, item->valuestring);
    cJSON_Delete(array);
}

bool record_seconds(struct cursor time, int64_t *seconds)
{
    char text[sizeof "2027-01-01T09:30:00"] = "";
    struct cursor start;
    struct tm parts = {0};

    if (!cursor_take(&time, sizeof text - 1, &start))
        return false;
    memcpy(text, start.data, start.size);

    const char *end = strptime(text, "%Y-%m-%dT%H:%M:%S", &parts);
    *seconds = timegm(&parts);
    return end && !*end;
}

const char *record_time(int64_t seconds, char text[RECORD_TIME_SIZE])
{
    time_t when = seconds;
    struct tm parts;

    strftime(text, RECORD_TIME_SIZE, "%Y-%m-%dT%H:%M:%SZ", gmtime_r(&when, &parts));
    return text;
}
