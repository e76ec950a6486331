#include "lib/policy/rule_index.h"

#include <string.h>

/* How a rule's name relates to a host's. ".example.com" is filed twice: as APEX and as PARENT. */
enum relation { RELATION_EXACT, RELATION_APEX, RELATION_PARENT };

enum { KEY_HEAD_SIZE = 3 };

struct place {
    char key[KEY_HEAD_SIZE + HOST_NAME_SIZE];
};

static struct cursor key_of(struct place *place, enum relation relation, struct cursor name, uint16_t port)
{
    place->key[0] = (char)relation;
    memcpy(&place->key[1], &port, sizeof port);
    memcpy(&place->key[KEY_HEAD_SIZE], name.data, name.size);
    return (struct cursor){place->key, KEY_HEAD_SIZE + name.size};
}

static const struct rule *file_rule(struct rule_index *index, enum relation relation,
                                    const struct pattern *pattern, struct rule *rule,
                                    bool (*agree)(const struct rule *, const struct rule *))
{
    struct place place;
    struct cursor key = key_of(&place, relation, cursor_of(pattern->host.name), pattern->port);
    void **winner = table_place(&index->places, key);
    const struct rule *other = *winner;
    bool ties = other && other->origin == rule->origin;

    if (ties && agree && !agree(other, rule))
        return other;
    /* Between equals the spelling decides, so that the order of lines never does. */
    if (!other || (ties ? strcmp(rule->text, other->text) < 0 : rule->origin > other->origin))
        *winner = rule;
    return NULL;
}

const struct rule *rule_index_add(struct rule_index *index, const struct pattern *pattern, struct rule *rule,
                                  bool (*agree)(const struct rule *, const struct rule *))
{
    size_t size = strlen(pattern->host.name);
    const struct rule *other = file_rule(
        index, pattern->reach == REACH_HOST ? RELATION_EXACT : RELATION_PARENT, pattern, rule, agree);

    if (size > index->longest_name)
        index->longest_name = size;
    if (!other && pattern->reach == REACH_DOMAIN)
        other = file_rule(index, RELATION_APEX, pattern, rule, agree);
    return other;
}

static const struct rule *look_up(const struct rule_index *index, enum relation relation, struct cursor name,
                                  const struct rule_query *query)
{
    struct place place;

    if (name.size > index->longest_name)
        return NULL;

    const struct rule *rule = table_get(&index->places, key_of(&place, relation, name, query->port));
    return rule || !query->takes_portless ? rule
                                          : table_get(&index->places, key_of(&place, relation, name, 0));
}

const struct rule *rule_index_find(const struct rule_index *index, const struct rule_query *query)
{
    struct cursor name = cursor_of(query->host->name), label;
    const struct rule *rule = look_up(index, RELATION_EXACT, name, query);

    if (!rule)
        rule = look_up(index, RELATION_APEX, name, query);
    while (!rule && !query->host->is_address && cursor_take_until(&name, ".", &label))
        rule = look_up(index, RELATION_PARENT, name, query);
    return rule || !query->takes_all ? rule : look_up(index, RELATION_PARENT, cursor_of(""), query);
}

void rule_index_free(struct rule_index *index)
{
    table_free(&index->places, NULL);
}
