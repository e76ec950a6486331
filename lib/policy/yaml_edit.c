#include "lib/policy/yaml_edit.h"

#include <ctype.h>
#include <string.h>

#include "lib/base/memory.h"

/* Tells a list that we made from one that the user left empty. */
static const char our_mark[] = ": # added by airlock-proxy";

/* A line is added as "line end, then text", at the end of the one before, and is removed in the same way. So
 * a last line with no line end needs no special care. */
struct patch {
    size_t start, end, order;
    struct text text;
};

/* The text is valid until the next patch. */
static struct text *add_patch(struct yaml_edit *editing, size_t start, size_t end)
{
    editing->patches = grow_array(editing->patches, editing->patch_count, sizeof(struct patch));
    editing->patches[editing->patch_count] = (struct patch){start, end, editing->patch_count};
    return &editing->patches[editing->patch_count++].text;
}

static bool is_in_line(uint8_t byte)
{
    return byte != '\n' && byte != '\r';
}

static struct cursor span(const struct yaml_edit *editing, size_t start, size_t end)
{
    return (struct cursor){editing->source.data + start, end - start};
}

static struct cursor rest_of_line(const struct yaml_edit *editing, size_t offset)
{
    struct cursor rest = span(editing, offset, editing->source.size);

    return cursor_take_while(&rest, is_in_line);
}

static size_t line_end(const struct yaml_edit *editing, size_t offset)
{
    return offset + rest_of_line(editing, offset).size;
}

static size_t line_start(const struct yaml_edit *editing, size_t offset)
{
    while (offset && is_in_line(editing->source.data[offset - 1]))
        offset--;
    return offset;
}

/* Steps back over a line end that stands just before `offset`. */
static size_t before_line_end(const struct yaml_edit *editing, size_t offset)
{
    offset -= cursor_ends_with(span(editing, 0, offset), "\n");
    return offset - cursor_ends_with(span(editing, 0, offset), "\r");
}

static struct cursor take_line_end(struct cursor *rest)
{
    return cursor_take_at_most(rest, cursor_starts_with(*rest, "\r\n") ? 2 : 1);
}

static void start_line(const struct yaml_edit *editing, size_t indent, struct text *text)
{
    struct cursor rest = span(editing, line_end(editing, 0), editing->source.size);

    text_add_bytes(text, rest.size ? take_line_end(&rest) : cursor_of("\n"));
    text_printf(text, "%*s", (int)indent, "");
}

/* Where the "-" of a block list's item is. It may stand on an earlier line than the item. */
static size_t find_dash(const struct yaml_edit *editing, const struct yaml_node *item)
{
    for (size_t start = line_start(editing, item->start);; start = line_start(editing, start - 1)) {
        struct cursor line = rest_of_line(editing, start);
        size_t indent = cursor_take_while(&line, byte_is_blank).size;

        if (cursor_starts_with(line, "-") || start == 0)
            return start + indent;
    }
}

static bool is_never_syntax(uint8_t byte)
{
    return isalnum(byte) || strchr("._-/:*~", byte);
}

/* A file that is all one flow map is JSON, and stays so. */
static void add_word(const struct yaml_edit *editing, const char *word, struct text *text)
{
    if (editing->root->is_flow || strchr("*[", word[0]) || !cursor_is_all(cursor_of(word), is_never_syntax)
        || cursor_ends_with(cursor_of(word), ":") || cursor_equals_any_case(cursor_of(word), "null"))
        text_add_json(text, cursor_of(word));
    else
        text_add(text, word);
}

static void add_value(const struct yaml_edit *editing, const cJSON *value, struct text *text);

static void add_member(const struct yaml_edit *editing, const cJSON *member, struct text *text)
{
    if (member->string) {
        add_word(editing, member->string, text);
        text_add(text, ": ");
    }
    add_value(editing, member, text);
}

static void add_flow_items(const struct yaml_edit *editing, const cJSON *items, bool follows,
                           struct text *text)
{
    for (const cJSON *item = items->child; item; item = item->next) {
        text_add(text, follows || item != items->child ? ", " : "");
        add_member(editing, item, text);
    }
}

static void add_value(const struct yaml_edit *editing, const cJSON *value, struct text *text)
{
    if (cJSON_IsString(value)) {
        add_word(editing, value->valuestring, text);
    } else if (cJSON_IsBool(value)) {
        text_add(text, cJSON_IsTrue(value) ? "true" : "false");
    } else {
        text_add(text, cJSON_IsArray(value) ? "[" : "{");
        add_flow_items(editing, value, false, text);
        text_add(text, cJSON_IsArray(value) ? "]" : "}");
    }
}

static void add_block_members(const struct yaml_edit *editing, const cJSON *first, size_t indent,
                              struct text *text)
{
    for (const cJSON *member = first; member; member = member->next) {
        start_line(editing, indent, text);
        add_member(editing, member, text);
    }
}

static void add_block_items(const struct yaml_edit *editing, const cJSON *items, size_t indent,
                            struct text *text)
{
    for (const cJSON *item = items->child; item; item = item->next) {
        start_line(editing, indent, text);
        text_add(text, "- ");
        add_member(editing, cJSON_IsObject(item) ? item->child : item, text);
        if (cJSON_IsObject(item))
            add_block_members(editing, item->child->next, indent + 2, text);
    }
}

static struct text *patch_after_line(struct yaml_edit *editing, size_t offset)
{
    return add_patch(editing, line_end(editing, offset), line_end(editing, offset));
}

static struct text *patch_in_flow(struct yaml_edit *editing, const struct yaml_node *flow)
{
    size_t offset = flow->count ? flow->items[flow->count - 1]->end : flow->end - 1;

    return add_patch(editing, offset, offset);
}

/* Where the "..." that ends the document is, or else the end of the source. */
static size_t document_end(const struct yaml_edit *editing)
{
    size_t start = line_start(editing, editing->root->end);

    while (start < editing->source.size && !cursor_starts_with(rest_of_line(editing, start), "..."))
        start = line_end(editing, start) + 1;
    return start < editing->source.size ? start : editing->source.size;
}

static void append_list(struct yaml_edit *editing, const char *key, const cJSON *items)
{
    const struct yaml_node *root = editing->root;
    size_t indent = root->count ? root->items[0]->key->column - 1 : 0;
    size_t end = before_line_end(editing, document_end(editing));
    struct text *text = root->is_flow ? patch_in_flow(editing, root) : add_patch(editing, end, end);

    if (root->is_flow) {
        text_printf(text, "%s\"%s\": ", root->count ? ", " : "", key);
        add_value(editing, items, text);
    } else {
        start_line(editing, indent, text);
        text_printf(text, "%s%s", key, our_mark);
        add_block_items(editing, items, indent + 2, text);
    }
}

void yaml_edit_append(struct yaml_edit *editing, const char *key, const cJSON *items)
{
    const struct yaml_node *list = yaml_member(editing->root, key);

    if (!items->child)
        return;
    if (!list) {
        append_list(editing, key, items);
    } else if (list->is_flow) {
        add_flow_items(editing, items, list->count > 0, patch_in_flow(editing, list));
    } else if (list->count) {
        size_t dash = find_dash(editing, list->items[list->count - 1]);

        add_block_items(editing, items, dash - line_start(editing, dash),
                        patch_after_line(editing, list->end));
    } else if (list->end > list->start) { /* null, spelt out */
        add_value(editing, items, add_patch(editing, list->start, list->end));
    } else {
        add_block_items(editing, items, list->key->column + 1, patch_after_line(editing, list->key->end));
    }
}

static void add_members(struct yaml_edit *editing, const struct yaml_node *item, const char *own_key,
                        const cJSON *members)
{
    if (item->kind == NODE_SCALAR) {
        struct text *text = add_patch(editing, item->start, item->end);

        text_add(text, "{");
        add_word(editing, own_key, text);
        text_printf(text, ": %.*s", CURSOR_FORMAT(span(editing, item->start, item->end)));
        add_flow_items(editing, members, true, text);
        text_add(text, "}");
    } else if (item->is_flow) {
        add_flow_items(editing, members, true, patch_in_flow(editing, item));
    } else {
        add_block_members(editing, members->child, item->items[0]->key->column - 1,
                          patch_after_line(editing, item->end));
    }
}

void yaml_edit_extend(struct yaml_edit *editing, const struct yaml_node *item, const char *own_key,
                      const cJSON *members)
{
    cJSON *missing = cJSON_Duplicate(members, true);

    /* All of an alias stands at one place. */
    for (size_t i = 0; i < item->count && item->items[i]->start != item->start; i++) {
        const struct yaml_node *old = item->items[i];
        cJSON *value = cJSON_DetachItemFromObjectCaseSensitive(missing, old->key->text);

        if (value)
            add_value(editing, value, add_patch(editing, old->start, old->end));
        cJSON_Delete(value);
    }
    if (missing->child)
        add_members(editing, item, own_key, missing);
    cJSON_Delete(missing);
}

/* Cuts all but comments and blank lines. With `goes_on`, more follows on the range's last line. */
static void cut(struct yaml_edit *editing, size_t start, size_t end, bool goes_on)
{
    struct text *kept = add_patch(editing, start, end);
    struct cursor rest = span(editing, start, end), ending = {0}, before;

    do {
        struct cursor line = cursor_take_while(&rest, is_in_line),
                      indent = cursor_take_while(&line, byte_is_blank);
        bool has_comment = cursor_take_until(&line, "#", &before);
        bool is_kept = goes_on && !rest.size ? kept->size > 0 : has_comment || (ending.size && !line.size);

        if (is_kept && ending.size)
            text_printf(kept, "%.*s%.*s", CURSOR_FORMAT(ending), CURSOR_FORMAT(indent));
        if (has_comment)
            text_printf(kept, "%s#%.*s", ending.size ? "" : " ", CURSOR_FORMAT(line));
        ending = take_line_end(&rest);
    } while (ending.size);
}

/* An item takes the comma after it along; those at the end, the one before. */
static void remove_from_flow(struct yaml_edit *editing, const struct yaml_node *list, const bool *is_removed)
{
    size_t kept_to = list->count;

    while (kept_to && is_removed[kept_to - 1])
        kept_to--;
    for (size_t i = 0; i < kept_to; i++)
        if (is_removed[i])
            cut(editing, list->items[i]->start, list->items[i + 1]->start, true);
    if (kept_to == list->count)
        return;

    size_t end = list->items[list->count - 1]->end;
    if (!kept_to && cursor_contains(span(editing, end, list->end), ","))
        end = list->end - 1;
    cut(editing, kept_to ? list->items[kept_to - 1]->end : list->items[0]->start, end, true);
}

static size_t end_of_line_before(const struct yaml_edit *editing, size_t offset)
{
    return before_line_end(editing, line_start(editing, offset));
}

static void remove_from_block(struct yaml_edit *editing, const struct yaml_node *list, const bool *is_removed)
{
    size_t removed = 0, key_end = list->key->end;

    for (size_t i = 0; i < list->count; i++) {
        if (is_removed[i]) {
            cut(editing, end_of_line_before(editing, find_dash(editing, list->items[i])),
                line_end(editing, list->items[i]->end), false);
            removed++;
        }
    }
    if (removed && removed == list->count && cursor_equals(rest_of_line(editing, key_end), our_mark))
        add_patch(editing, end_of_line_before(editing, key_end), line_end(editing, key_end));
}

void yaml_edit_remove(struct yaml_edit *editing, const struct yaml_node *list, const bool *is_removed)
{
    if (list->is_flow)
        remove_from_flow(editing, list, is_removed);
    else
        remove_from_block(editing, list, is_removed);
}

static int compare_patches(const void *one, const void *other)
{
    const struct patch *a = one, *b = other;

    return a->start != b->start ? (a->start < b->start ? -1 : 1)
        : a->order < b->order   ? -1
                                : a->order > b->order;
}

void yaml_edit_finish(struct yaml_edit *editing, struct text *result)
{
    size_t done = 0;

    if (editing->patch_count)
        qsort(editing->patches, editing->patch_count, sizeof(struct patch), compare_patches);
    for (size_t i = 0; i < editing->patch_count; i++) {
        struct patch *patch = &editing->patches[i];

        if (patch->start >= done) {
            text_add_bytes(result, span(editing, done, patch->start));
            text_add_bytes(result, text_cursor(&patch->text));
            done = patch->end;
        }
        text_free(&patch->text);
    }
    text_add_bytes(result, span(editing, done, editing->source.size));
    free(editing->patches);
}
