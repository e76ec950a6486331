#include "lib/policy/rule.h"

#include <ctype.h>
#include <string.h>

#include "lib/base/memory.h"
#include "lib/base/suggestion.h"

enum { WORD_LIMIT = 128, STARS_LIMIT = 4 };

static const char *const allow_keys[] = {"host",      "private",      "to",      "key",
                                         "header",    "key_optional", "methods", "paths",
                                         "model_api", "remote_tools", NULL};
static const char *const refusal_keys[] = {"host", NULL};

const struct binding no_binding = {0};

static bool is_key_name_byte(uint8_t byte)
{
    return isupper(byte) || isdigit(byte) || byte == '_';
}

static bool is_header_byte(uint8_t byte)
{
    return isalnum(byte) || byte == '-' || byte == '_';
}

static bool is_method_byte(uint8_t byte)
{
    return isalpha(byte) || byte == '-';
}

static bool is_path_byte(uint8_t byte)
{
    return byte >= ' ' && !strchr("\\%?#[", byte);
}

static bool is_word(const char *text, bool (*accepts)(uint8_t))
{
    struct cursor word = cursor_of(text);

    return word.size && word.size <= WORD_LIMIT && cursor_is_all(word, accepts);
}

/* A bad name is left out of the message: what was typed in its place may be the key. */
bool rule_check_key_name(const char *name, struct error *error)
{
    /* A placeholder in one of these variables would break the client, or lead it away from the proxy. */
    static const char *const reserved[] = {"PATH",      "HOME",     "HTTPS_PROXY", "HTTP_PROXY",
                                           "ALL_PROXY", "NO_PROXY", NULL};

    if (cursor_is_among(cursor_of(name), reserved))
        return fail(error, "%s cannot be the name of a key: programs need that variable as it is", name);
    return (is_word(name, is_key_name_byte) && !isdigit((uint8_t)name[0]))
        || fail(error,
                "a key is named in capitals, at most %d, such as EXAMPLE_API_KEY; store its value with: %s",
                WORD_LIMIT, suggest("key set", "NAME", NULL).text);
}

bool rule_check_key(const struct pattern *pattern, const char *name, struct error *error)
{
    return rule_check_key_name(name, error)
        && (pattern->reach == REACH_HOST || strchr(pattern->host.name, '.')
            || fail(error, "this would hand %s to anyone's server; name the host that it is for", name));
}

static bool check_method(const struct yaml_node *node, struct error *error)
{
    return is_word(node->text, is_method_byte)
        || yaml_fail(node, error, "\"%.80s\" is not an HTTP method; write a list like [GET, POST]",
                     node->text);
}

static bool check_path(const struct yaml_node *node, struct error *error)
{
    struct cursor path = cursor_of(node->text), before;
    size_t stars = 0;

    if (!cursor_starts_with(path, "/") || !cursor_is_all(path, is_path_byte))
        return yaml_fail(node, error,
                         "a path starts with / and has no query, %%-escape, [ or \\, as in \"/v1/*\"");
    while (cursor_take_until(&path, "*", &before))
        stars++;
    return stars <= STARS_LIMIT
        || yaml_fail(node, error, "this path has more than the limit of %d stars", STARS_LIMIT);
}

static const struct word_kind {
    bool (*check)(const struct yaml_node *, struct error *);
    bool is_upper_case;
} method_kind = {check_method, true}, path_kind = {check_path};

/* One word, or a list of them. An empty list would read as "any", the opposite of what it seems to say. */
static bool read_words(const struct yaml_node *node, const struct word_kind *kind, struct strings *words,
                       struct arena *arena, struct error *error)
{
    if (!node)
        return true;

    bool is_single = node->kind == NODE_SCALAR;
    if (!is_single && !yaml_expect_list(node, error))
        return false;
    words->count = is_single ? 1 : node->count;
    words->items = arena_allocate(arena, (words->count + 1) * sizeof(char *));
    for (size_t i = 0; i < words->count; i++) {
        const struct yaml_node *word = is_single ? node : node->items[i];

        if (!yaml_expect_scalar(word, error) || !kind->check(word, error))
            return false;
        words->items[i] = arena_copy(arena, cursor_of(word->text));
        if (kind->is_upper_case)
            change_case(words->items[i], toupper);
    }
    strings_sort(words);
    return words->count
        || yaml_fail(node, error, "\"%s\" is empty; list some, or remove it to allow any", node->key->text);
}

static bool read_key(const struct yaml_node *entry, const struct pattern *pattern, struct binding *binding,
                     struct arena *arena, struct error *error)
{
    const struct yaml_node *key = yaml_member(entry, "key"), *header = yaml_member(entry, "header");
    const struct yaml_node *optional = yaml_member(entry, "key_optional");

    if (!key)
        return !(header || optional)
            || yaml_fail(entry, error, "\"header\" and \"key_optional\" go with a key; add \"key: NAME\"");
    if (!yaml_expect_scalar(key, error) || (header && !yaml_expect_scalar(header, error)))
        return false;
    if (!rule_check_key(pattern, key->text, error))
        return yaml_locate(key, error);
    if (header && !is_word(header->text, is_header_byte))
        return yaml_fail(header, error, "\"header\" takes a header's name alone, such as x-api-token");
    binding->key = arena_copy(arena, cursor_of(key->text));
    binding->header = header ? change_case(arena_copy(arena, cursor_of(header->text)), tolower) : NULL;
    return yaml_to_flag(optional, &binding->key_is_optional, error);
}

/* A name would be looked up and dialled without the rules having a say, DeepSeek's included. */
static bool read_detour(const struct yaml_node *node, struct rule *rule, struct arena *arena,
                        struct error *error)
{
    if (!node)
        return true;
    if (!yaml_expect_scalar(node, error))
        return false;
    rule->detour = arena_allocate(arena, sizeof *rule->detour);
    if (!endpoint_parse(cursor_of(node->text), 0, rule->detour, error))
        return yaml_locate(node, error);
    return rule->detour->host.is_address || host_is_localhost(&rule->detour->host)
        || yaml_fail(node, error, "\"to\" takes an address and port, such as 127.0.0.1:8443, not a name");
}

bool rule_read_pattern(const struct yaml_node *entry, enum verdict verdict, struct pattern *pattern,
                       struct error *error)
{
    const struct yaml_node *host = entry->kind == NODE_MAP ? yaml_member(entry, "host") : entry;

    if (!host && entry->count && strchr(entry->items[0]->key->text, '.'))
        return yaml_fail(entry, error,
                         "write a port with no space after the colon, or options as \"host: %.253s\" "
                         "with the others below it",
                         entry->items[0]->key->text);
    if (entry->kind == NODE_MAP
        && !yaml_expect_map(entry, verdict == VERDICT_ALLOW ? allow_keys : refusal_keys, error))
        return false;
    if (!host)
        return yaml_fail(entry, error,
                         "this rule names no host; add \"host: NAME\", or remove a stray \"-\"");
    return yaml_expect_scalar(host, error)
        && (pattern_parse(cursor_of(host->text), pattern, error) || yaml_locate(host, error));
}

static bool read_options(const struct yaml_node *entry, const struct pattern *pattern, struct rule *rule,
                         struct arena *arena, struct error *error)
{
    struct binding *binding = arena_allocate(arena, sizeof *binding);

    rule->binding = binding;
    rule->states_remote_tools = yaml_member(entry, "remote_tools") != NULL;
    return yaml_to_flag(yaml_member(entry, "private"), &rule->is_private, error)
        && yaml_to_flag(yaml_member(entry, "remote_tools"), &rule->allows_remote_tools, error)
        && yaml_to_flag(yaml_member(entry, "model_api"), &binding->is_model_api, error)
        && read_detour(yaml_member(entry, "to"), rule, arena, error)
        && read_key(entry, pattern, binding, arena, error)
        && read_words(yaml_member(entry, "methods"), &method_kind, &binding->methods, arena, error)
        && read_words(yaml_member(entry, "paths"), &path_kind, &binding->paths, arena, error);
}

struct rule *rule_read(const struct yaml_node *entry, enum verdict verdict, struct pattern *pattern,
                       struct arena *arena, struct error *error)
{
    char text[PATTERN_TEXT_SIZE];

    if (!rule_read_pattern(entry, verdict, pattern, error))
        return NULL;

    struct rule *rule = arena_allocate(arena, sizeof *rule);
    rule->text = arena_copy(arena, cursor_of(pattern_format(pattern, text)));
    rule->port = pattern->port;
    rule->verdict = verdict;
    rule->binding = &no_binding;
    rule->line = entry->line;
    return entry->kind != NODE_MAP || read_options(entry, pattern, rule, arena, error) ? rule : NULL;
}

/* `start` is where the first part begins. */
static void describe_part(struct text *description, size_t start, const char *label, char *const *words,
                          size_t count)
{
    if (description->size > start)
        text_add(description, "; ");
    text_add(description, label);
    for (size_t i = 0; i < count; i++) {
        text_add(description, " ");
        text_add(description, words[i]);
    }
}

void rule_describe(const struct rule *rule, struct text *description)
{
    const struct binding *binding = rule->binding;
    size_t start = description->size;

    if (rule->is_private)
        describe_part(description, start, "private", NULL, 0);
    if (rule->detour) {
        char text[ENDPOINT_TEXT_SIZE], *detour = text;

        endpoint_format(rule->detour, detour);
        describe_part(description, start, "to", &detour, 1);
    }
    if (binding->is_model_api)
        describe_part(description, start, "model API", NULL, 0);
    if (rule->states_remote_tools)
        describe_part(description, start, rule->allows_remote_tools ? "remote tools" : "no remote tools",
                      NULL, 0);
    if (binding->key)
        describe_part(description, start, binding->key_is_optional ? "optional key" : "key", &binding->key,
                      1);
    if (binding->header)
        describe_part(description, start, "header", &binding->header, 1);
    if (binding->methods.count)
        describe_part(description, start, "methods", binding->methods.items, binding->methods.count);
    if (binding->paths.count)
        describe_part(description, start, "paths", binding->paths.items, binding->paths.count);
}

void rule_describe_source(const struct rule *rule, struct text *description)
{
    text_printf(description, "%s%s", rule->origin == ORIGIN_PRESET ? "preset " : "", rule->source);
    if (rule->origin == ORIGIN_FILE)
        text_printf(description, ":%u", rule->line);
}
