#include "proxy/inspect/workspace_secrets.h"

#include <string.h>

#include "lib/base/arena.h"
#include "lib/base/memory.h"
#include "lib/base/table.h"
#include "lib/keys/placeholders.h"
#include "lib/wire/json_walk.h"

enum { OPENING_SIZE = sizeof(uint32_t), FILTER_BITS = 18, NAMES_LIMIT = 64 };

struct secret {
    struct cursor text; /* the value, with what must stand around it */
    size_t value_start, value_size;
    const char *name, *stand_in;
    size_t position;             /* in the launcher's list */
    const struct secret *prefix; /* the longest other that this one starts with */
};

struct workspace_secrets {
    struct arena arena;
    struct table by_stand_in;
    struct secret **sorted; /* by text: keys of one service all start alike */
    size_t count;
    uint8_t filter[(1 << FILTER_BITS) / 8]; /* spares nearly every byte a search of `sorted` */
};

static uint32_t filter_place(const char *opening)
{
    uint32_t word;

    memcpy(&word, opening, sizeof word);
    return (uint32_t)((uint64_t)word * 0x9e3779b1) >> (32 - FILTER_BITS);
}

static void add_secret(struct workspace_secrets *secrets, const cJSON *item)
{
    struct cursor before = cursor_of(json_string(item, "before")),
                  value = cursor_of(json_string(item, "value"));
    struct secret *secret = arena_allocate(&secrets->arena, sizeof *secret);
    struct text text = {0};

    text_add_bytes(&text, before);
    text_add_bytes(&text, value);
    text_add(&text, json_string(item, "after"));
    *secret = (struct secret){{arena_copy(&secrets->arena, text_cursor(&text)), text.size},
                              before.size,
                              value.size,
                              arena_copy(&secrets->arena, cursor_of(json_string(item, "name"))),
                              arena_copy(&secrets->arena, cursor_of(json_string(item, "stand_in")))};
    if (value.size >= OPENING_SIZE) {
        secrets->filter[filter_place(text.data) / 8] |= 1 << filter_place(text.data) % 8;
        secret->position = secrets->count;
        secrets->sorted[secrets->count++] = secret;
        table_put(&secrets->by_stand_in, cursor_of(secret->stand_in), secret);
    }
    text_free(&text);
}

/* Compares the secret with the start of the text: 0 if the text starts with it. */
static int compare_start(const struct secret *secret, struct cursor text)
{
    int order =
        memcmp(secret->text.data, text.data, secret->text.size < text.size ? secret->text.size : text.size);

    return order ? order : secret->text.size > text.size;
}

static int compare_secrets(const void *left, const void *right)
{
    const struct secret *a = *(struct secret *const *)left, *b = *(struct secret *const *)right;
    int order = compare_start(a, b->text);

    return order ? order : a->text.size < b->text.size || a->position < b->position ? -1 : 1;
}

/* `nearest` is the last secret that sorts no later than the text. Any that starts the text starts it too. */
static const struct secret *longest_at_start(const struct secret *nearest, struct cursor text)
{
    while (nearest && compare_start(nearest, text) != 0)
        nearest = nearest->prefix;
    return nearest;
}

static void sort_secrets(struct workspace_secrets *secrets)
{
    qsort(secrets->sorted, secrets->count, sizeof(struct secret *), compare_secrets);
    for (size_t i = 1; i < secrets->count; i++) {
        struct secret *secret = secrets->sorted[i];

        secret->prefix = longest_at_start(secrets->sorted[i - 1],
                                          (struct cursor){secret->text.data, secret->text.size - 1});
    }
}

static const struct secret *find_at_start(const struct workspace_secrets *secrets, struct cursor text)
{
    size_t low = 0, high = secrets->count;

    while (low < high) {
        size_t middle = (low + high) / 2;

        if (compare_start(secrets->sorted[middle], text) <= 0)
            low = middle + 1;
        else
            high = middle;
    }
    return low ? longest_at_start(secrets->sorted[low - 1], text) : NULL;
}

struct workspace_secrets *workspace_secrets_load(const cJSON *list)
{
    if (!list || !list->child)
        return NULL;

    struct workspace_secrets *secrets = allocate(sizeof *secrets);
    secrets->sorted = allocate(cJSON_GetArraySize(list) * sizeof(struct secret *));
    for (const cJSON *item = list->child; item; item = item->next)
        add_secret(secrets, item);
    sort_secrets(secrets);
    return secrets;
}

void workspace_secrets_free(struct workspace_secrets *secrets)
{
    if (!secrets)
        return;
    free(secrets->sorted);
    table_free(&secrets->by_stand_in, NULL);
    arena_free(&secrets->arena);
    free(secrets);
}

/* Moves `*at` to the next secret, and returns the longest that starts there; or NULL. */
static const struct secret *find_next(const struct workspace_secrets *secrets, struct cursor text, size_t *at)
{
    for (size_t start = *at; start + OPENING_SIZE <= text.size; start++) {
        uint32_t place = filter_place(text.data + start);

        if (!(secrets->filter[place / 8] & 1 << place % 8))
            continue;

        const struct secret *longest =
            find_at_start(secrets, (struct cursor){text.data + start, text.size - start});
        *at = start;
        if (longest)
            return longest;
    }
    return NULL;
}

static void add_name(struct strings *names, const struct secret *secret)
{
    if (secret && names->count < NAMES_LIMIT && !strings_contain(names, secret->name))
        strings_add(names, secret->name);
}

static void name_stand_ins(const struct workspace_secrets *secrets, struct cursor text, struct strings *names)
{
    struct cursor before, name, digits;

    while (cursor_take_until(&text, STAND_IN_PREFIX, &before) && cursor_take_until(&text, "-", &name)
           && cursor_take(&text, STAND_IN_DIGITS, &digits)) {
        const char *start = before.data + before.size;

        add_name(names, table_get(&secrets->by_stand_in, (struct cursor){start, text.data - start}));
    }
}

/* Takes as much as stands for `size` plain bytes. */
static struct cursor take_escaped(struct cursor *json, size_t size)
{
    struct cursor rest = *json;
    struct text plain = {0};

    while (plain.size < size && rest.size) {
        struct cursor piece = {
            rest.data, *rest.data == '\\' || rest.size < size - plain.size ? rest.size : size - plain.size};
        size_t whole = piece.size;

        json_unescape_next(&piece, &plain);
        cursor_take_at_most(&rest, whole - piece.size);
    }
    text_free(&plain);
    return cursor_take_at_most(json, json->size - rest.size);
}

/* Searches `plain`. If it holds a secret, `text` becomes `written`, masked. `take` keeps the two in step. */
static bool mask(const struct workspace_secrets *secrets, struct cursor plain, struct cursor written,
                 struct cursor (*take)(struct cursor *, size_t), struct text *text, struct strings *names)
{
    struct text masked = {0};
    size_t at = 0;

    for (size_t done = 0;; done = at) {
        const struct secret *secret = find_next(secrets, plain, &at);

        if (!secret)
            break;
        text_add_bytes(&masked, take(&written, at + secret->value_start - done));
        take(&written, secret->value_size);
        text_add(&masked, secret->stand_in);
        add_name(names, secret);
        at += secret->value_start + secret->value_size;
    }
    if (!masked.size)
        return false;
    text_add_bytes(&masked, written);
    text_free(text);
    *text = masked;
    return true;
}

bool workspace_secrets_mask_json(const struct workspace_secrets *secrets, struct text *json,
                                 struct strings *names)
{
    struct text plain = {0};

    if (!secrets)
        return false;
    name_stand_ins(secrets, text_cursor(json), names);
    json_unescape(text_cursor(json), &plain);

    bool is_found = mask(secrets, text_cursor(&plain), text_cursor(json), take_escaped, json, names);
    text_free(&plain);
    return is_found;
}

/* A broken escape stays as it is, and hides none after it. */
static void add_from_percent(struct text *decoded, struct cursor text)
{
    for (struct cursor plain; cursor_take_until(&text, "%", &plain);) {
        text_add_bytes(decoded, plain);
        if (text.size >= 2 && text_add_from_percent(decoded, (struct cursor){text.data - 1, 3}))
            cursor_take_at_most(&text, 2);
        else
            text_add(decoded, "%");
    }
    text_add_bytes(decoded, text);
}

bool workspace_secrets_mask_text(const struct workspace_secrets *secrets, struct text *text,
                                 struct strings *names)
{
    struct text decoded = {0};

    if (!secrets)
        return false;

    bool is_found = mask(secrets, text_cursor(text), text_cursor(text), cursor_take_at_most, text, names);
    add_from_percent(&decoded, text_cursor(text));
    is_found |= mask(secrets, text_cursor(&decoded), text_cursor(&decoded), cursor_take_at_most, text, names);
    text_free(&decoded);
    return is_found;
}
