/* One YAML document as a tree that remembers where each value stood, for messages and for splicing. */
#pragma once

#include "lib/base/cursor.h"
#include "lib/base/error.h"

enum { YAML_SIZE_LIMIT = 16 * 1024 * 1024, YAML_VALUE_LIMIT = 1000 * 1000, YAML_DEPTH_LIMIT = 64 };

/* NODE_NULL is nothing at all, or a bare ~ or null. */
enum node_kind { NODE_NULL, NODE_SCALAR, NODE_LIST, NODE_MAP };

struct yaml_node {
    enum node_kind kind;
    bool is_plain;            /* a scalar without quotes */
    bool is_flow;             /* a list in [], or a map in {} */
    char *text;               /* of a NODE_SCALAR, else NULL. UTF-8 with no NUL */
    char *tag;                /* "tag:yaml.org,2002:js" for !!js, or NULL. Never acted on */
    struct yaml_node *key;    /* the scalar that names a member of a map, else NULL */
    struct yaml_node **items; /* a list's items, or a map's members, in the order written */
    size_t count;
    const char *file;
    uint32_t line, column; /* from 1 */
    uint32_t start, end;   /* byte offsets in the source. An alias is a copy, all at the place of its *name */
};

/* Takes UTF-8, with or without a BOM. A source with no document gives a NODE_NULL. Refuses a key given twice,
 * a second document, and what is past the limits, with FILE:LINE:COLUMN. `file` must outlive the tree. */
struct yaml_node *yaml_parse(const char *file, struct cursor source, struct error *error);
/* Not named yaml_free: libyaml has a function of that name, and would call ours in its place. */
void yaml_release(struct yaml_node *root);

/* NULL where `map` is NULL, is no map, or lacks the key. */
const struct yaml_node *yaml_member(const struct yaml_node *map, const char *key);
/* The text of a scalar member, or NULL. */
const char *yaml_string(const struct yaml_node *map, const char *key);

/* Like fail(), with the node's FILE:LINE:COLUMN in front. */
bool yaml_fail(const struct yaml_node *node, struct error *error, const char *format, ...) PRINTF_LIKE(3);
/* Puts the node's FILE:LINE:COLUMN before the text that is there. Returns false. */
bool yaml_locate(const struct yaml_node *node, struct error *error);

/* Checks of a node's shape. Each refuses a tag, and says what to write instead. */

/* A map, or nothing, whose keys are all among `keys`, which ends with NULL. Guesses at a misspelt one. */
MUST_CHECK bool yaml_expect_map(const struct yaml_node *node, const char *const *keys, struct error *error);
/* "version: 1", or none. Check it before the keys: a later version explains any that is unknown. */
MUST_CHECK bool yaml_expect_version(const struct yaml_node *root, struct error *error);
/* A list, or nothing. `node` may be NULL. */
MUST_CHECK bool yaml_expect_list(const struct yaml_node *node, struct error *error);
MUST_CHECK bool yaml_expect_scalar(const struct yaml_node *node, struct error *error);
/* true, yes or on; false, no or off. Leaves `flag` alone where `node` is NULL. */
MUST_CHECK bool yaml_to_flag(const struct yaml_node *node, bool *flag, struct error *error);
