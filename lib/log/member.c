#include "lib/log/member.h"

#define CUT_MARK "…"

static void add_name(struct text *json, const char *name)
{
    text_add(json, ",\"");
    text_add(json, name);
    text_add(json, "\":");
}

static void add_cut(struct text *json, struct cursor bytes, size_t limit)
{
    text_add_json(json, cursor_take_at_most(&bytes, limit));
    if (bytes.size) {
        text_resize(json, json->size - 1);
        text_add(json, CUT_MARK "\"");
    }
}

void member_add_number(struct text *json, const char *name, uint64_t number)
{
    add_name(json, name);
    text_add_number(json, number);
}

void member_add_string(struct text *json, const char *name, const char *string)
{
    if (string)
        member_add_bytes(json, name, cursor_of(string));
}

void member_add_bytes(struct text *json, const char *name, struct cursor bytes)
{
    if (bytes.size) {
        add_name(json, name);
        add_cut(json, bytes, MEMBER_STRING_LIMIT);
    }
}

void member_add_list(struct text *json, const char *name, const struct strings *list)
{
    if (!list || !list->count)
        return;
    add_name(json, name);
    for (size_t i = 0; i < list->count && i < MEMBER_LIST_LIMIT; i++) {
        text_add(json, i ? "," : "[");
        add_cut(json, cursor_of(list->items[i]), MEMBER_ITEM_LIMIT);
    }
    text_add(json, list->count > MEMBER_LIST_LIMIT ? ",\"" CUT_MARK "\"]" : "]");
}

void member_begin_item(struct text *json, const char *name, uint64_t number)
{
    text_printf(json, "%s{\"%s\":", cursor_ends_with(text_cursor(json), "[") ? "" : ",", name);
    text_add_number(json, number);
}

void member_add_flag(struct text *json, const char *name, bool value)
{
    text_printf(json, ",\"%s\":%s", name, value ? "true" : "false");
}

void member_add_whole(struct text *json, const char *name, struct cursor bytes)
{
    text_printf(json, ",\"%s\":", name);
    text_add_json(json, bytes);
}

void member_add_whole_list(struct text *json, const char *name, const struct strings *list)
{
    if (!list || !list->count)
        return;
    text_printf(json, ",\"%s\":[", name);
    for (size_t i = 0; i < list->count; i++) {
        text_add_json(json, cursor_of(list->items[i]));
        text_add(json, i + 1 < list->count ? "," : "]");
    }
}
