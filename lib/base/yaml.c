#include "lib/base/yaml.h"

#include <string.h>
#include <yaml.h>

#include "lib/base/arena.h"
#include "lib/base/memory.h"
#include "lib/base/table.h"
#include "lib/base/yaml_errors.h"

static const char byte_order_mark[] = "\xef\xbb\xbf";

struct tree {
    struct yaml_node root; /* first, for yaml_release() */
    struct arena arena;    /* all else */
};

struct reader {
    yaml_parser_t parser;
    yaml_event_t event; /* the one being read */
    const char *file;
    struct cursor source;
    size_t characters, offset; /* one place in the source: libyaml counts characters, and we need bytes */
    size_t values, text_size;  /* made so far; aliases can make far more than the source holds */
    struct table anchors;
    struct arena *arena;
    struct error *error;
};

static bool starts_character(struct cursor source, size_t offset)
{
    return offset == source.size || (source.data[offset] & 0xc0) != 0x80;
}

static size_t offset_of(struct reader *reader, yaml_mark_t mark)
{
    size_t characters = reader->characters, offset = reader->offset;

    while (characters < mark.index && offset < reader->source.size)
        characters += starts_character(reader->source, ++offset);
    while (characters > mark.index)
        characters -= starts_character(reader->source, --offset);
    reader->characters = characters;
    return reader->offset = offset;
}

static struct yaml_node place_of(struct reader *reader, yaml_mark_t mark)
{
    size_t offset = offset_of(reader, mark);

    return (struct yaml_node){.file = reader->file,
                              .line = mark.line + 1,
                              .column = mark.column + 1,
                              .start = offset,
                              .end = offset};
}

static bool next_event(struct reader *reader)
{
    const yaml_parser_t *parser = &reader->parser;

    yaml_event_delete(&reader->event);
    if (yaml_parser_parse(&reader->parser, &reader->event))
        return true;
    if (parser->error == YAML_READER_ERROR)
        return yaml_explain_bytes(reader->file, (struct cursor){reader->source.data, parser->problem_offset},
                                  parser->problem, reader->error);

    struct yaml_problem problem_at = {parser->problem, parser->context,
                                      place_of(reader, parser->problem_mark)};
    problem_at.opening = parser->context ? place_of(reader, parser->context_mark) : problem_at.place;
    return yaml_explain_syntax(reader->source, &problem_at, reader->error);
}

static bool count_value(struct reader *reader, const struct yaml_node *node, size_t depth)
{
    reader->text_size += cursor_of(node->text).size + cursor_of(node->tag).size;
    if (depth > YAML_DEPTH_LIMIT)
        return yaml_fail(node, reader->error, "this is nested deeper than the limit of %d", YAML_DEPTH_LIMIT);
    return (++reader->values <= YAML_VALUE_LIMIT && reader->text_size <= YAML_SIZE_LIMIT)
        || yaml_fail(node, reader->error, "the file holds more than the limit of %d values or %d bytes",
                     YAML_VALUE_LIMIT, YAML_SIZE_LIMIT);
}

static struct yaml_node *new_node(struct reader *reader)
{
    return arena_allocate(reader->arena, sizeof(struct yaml_node));
}

static char *keep_string(struct reader *reader, const void *string)
{
    return arena_copy(reader->arena, cursor_of(string));
}

static struct yaml_node *add_item(struct reader *reader, struct yaml_node *parent)
{
    parent->items = arena_grow_array(reader->arena, parent->items, parent->count, sizeof(struct yaml_node *));
    return parent->items[parent->count++] = new_node(reader);
}

static bool copy_value(struct reader *reader, const struct yaml_node *from, const struct yaml_node *place,
                       struct yaml_node *node, size_t depth)
{
    struct yaml_node *key = node->key;

    *node = *place;
    node->key = key;
    node->kind = from->kind;
    node->is_plain = from->is_plain;
    node->text = keep_string(reader, from->text);
    node->tag = keep_string(reader, from->tag);
    if (!count_value(reader, node, depth))
        return false;
    for (size_t i = 0; i < from->count; i++) {
        struct yaml_node *item = add_item(reader, node);

        if (from->items[i]->key) {
            item->key = new_node(reader);
            if (!copy_value(reader, from->items[i]->key, place, item->key, depth + 1))
                return false;
        }
        if (!copy_value(reader, from->items[i], place, item, depth + 1))
            return false;
    }
    return true;
}

static bool read_alias(struct reader *reader, struct yaml_node *node, size_t depth)
{
    const char *name = (const char *)reader->event.data.alias.anchor;
    const struct yaml_node *anchored = table_get(&reader->anchors, cursor_of(name));
    struct yaml_node place = *node;

    return anchored ? copy_value(reader, anchored, &place, node, depth)
                    : yaml_explain_star(reader->source, node, reader->error);
}

static bool read_scalar(struct reader *reader, struct yaml_node *node)
{
    static const char *const nulls[] = {"", "~", "null", NULL};
    const yaml_event_t *event = &reader->event;
    struct cursor value = {(const char *)event->data.scalar.value, event->data.scalar.length};

    node->tag = keep_string(reader, event->data.scalar.tag);
    node->is_plain = event->data.scalar.style == YAML_PLAIN_SCALAR_STYLE;
    if (node->is_plain && !node->tag && cursor_is_among(value, nulls))
        return true;
    node->kind = NODE_SCALAR;
    node->text = arena_copy(reader->arena, value);
    return strlen(node->text) == value.size
        || yaml_fail(node, reader->error, "this text holds a NUL character; remove it");
}

static bool read_value(struct reader *reader, struct yaml_node *node, size_t depth);

static bool read_key(struct reader *reader, struct yaml_node *member, struct table *seen, size_t depth)
{
    struct yaml_node *key = member->key = new_node(reader);

    if (!read_value(reader, key, depth))
        return false;
    if (key->kind != NODE_SCALAR)
        return yaml_fail(key, reader->error, "a key must be a word; put this value in quotes");

    const struct yaml_node *first = table_put(seen, cursor_of(key->text), key);
    return first ? yaml_fail(key, reader->error, "\"%s\" is given twice, first on line %u; merge the two",
                             key->text, first->line)
                 : next_event(reader);
}

static bool read_items(struct reader *reader, struct yaml_node *node, yaml_event_type_t last, size_t depth)
{
    struct table seen = {0};
    bool read = next_event(reader);

    while (read && reader->event.type != last) {
        struct yaml_node *item = add_item(reader, node);

        read = (node->kind == NODE_LIST || read_key(reader, item, &seen, depth + 1))
            && read_value(reader, item, depth + 1) && next_event(reader);
        node->end = item->end;
    }
    table_free(&seen, NULL);
    if (read && node->is_flow)
        node->end = offset_of(reader, reader->event.end_mark);
    return read;
}

/* Reads from the current event to the value's last. */
static bool read_value(struct reader *reader, struct yaml_node *node, size_t depth)
{
    const yaml_event_t *event = &reader->event;
    struct yaml_node *key = node->key;
    const char *anchor;
    bool read;

    *node = place_of(reader, event->start_mark);
    node->end = offset_of(reader, event->end_mark);
    node->key = key;
    if (event->type == YAML_ALIAS_EVENT)
        return read_alias(reader, node, depth);
    if (event->type == YAML_SCALAR_EVENT) {
        anchor = keep_string(reader, event->data.scalar.anchor);
        read = read_scalar(reader, node) && count_value(reader, node, depth);
    } else if (event->type == YAML_SEQUENCE_START_EVENT) {
        anchor = keep_string(reader, event->data.sequence_start.anchor);
        node->tag = keep_string(reader, event->data.sequence_start.tag);
        node->kind = NODE_LIST;
        node->is_flow = event->data.sequence_start.style == YAML_FLOW_SEQUENCE_STYLE;
        read = count_value(reader, node, depth) && read_items(reader, node, YAML_SEQUENCE_END_EVENT, depth);
    } else {
        anchor = keep_string(reader, event->data.mapping_start.anchor);
        node->tag = keep_string(reader, event->data.mapping_start.tag);
        node->kind = NODE_MAP;
        node->is_flow = event->data.mapping_start.style == YAML_FLOW_MAPPING_STYLE;
        read = count_value(reader, node, depth) && read_items(reader, node, YAML_MAPPING_END_EVENT, depth);
    }
    /* Only a finished value gets its name, so none can hold itself. */
    if (anchor)
        table_put(&reader->anchors, cursor_of(anchor), node);
    return read;
}

static bool skip_events(struct reader *reader, int count)
{
    while (count > 0 && next_event(reader))
        count--;
    return count == 0;
}

static bool read_document(struct reader *reader, struct yaml_node *root)
{
    if (!skip_events(reader, 2))
        return false;
    if (reader->event.type == YAML_STREAM_END_EVENT)
        return true;
    if (!next_event(reader) || !read_value(reader, root, 0) || !skip_events(reader, 2))
        return false;

    struct yaml_node place = place_of(reader, reader->event.start_mark);
    return reader->event.type == YAML_STREAM_END_EVENT
        || yaml_fail(&place, reader->error, "a second document starts here; remove the ---");
}

struct yaml_node *yaml_parse(const char *file, struct cursor source, struct error *error)
{
    struct tree *tree = allocate(sizeof *tree);
    struct reader reader = {.file = file, .source = source, .arena = &tree->arena, .error = error};
    struct yaml_node *root = &tree->root;

    cursor_skip(&source, byte_order_mark);
    reader.offset = reader.source.size - source.size;
    *root = place_of(&reader, (yaml_mark_t){0});
    if (!yaml_parser_initialize(&reader.parser))
        abort();
    yaml_parser_set_encoding(&reader.parser, YAML_UTF8_ENCODING);
    yaml_parser_set_input_string(&reader.parser, (const uint8_t *)(source.size ? source.data : ""),
                                 source.size);

    bool read = source.size <= YAML_SIZE_LIMIT
        ? read_document(&reader, root)
        : fail(error, "%s is larger than the limit of %d bytes", file, YAML_SIZE_LIMIT);
    yaml_event_delete(&reader.event);
    yaml_parser_delete(&reader.parser);
    table_free(&reader.anchors, NULL);
    if (read)
        return root;
    yaml_release(root);
    return NULL;
}

void yaml_release(struct yaml_node *root)
{
    struct tree *tree = (struct tree *)root;

    if (tree)
        arena_free(&tree->arena);
    free(tree);
}
