#include "launcher/permissions/permissions.h"

#include <fnmatch.h>
#include <string.h>

#include "launcher/os/path.h"
#include "lib/base/memory.h"

const char *const right_names[] = {"read", "write", "create", "delete", "execute", "run", "network", NULL};
const char *const subject_names[] = {"path", "command", "tool", "path"};
const char *const permission_names[] = {"deny", "allow", "ask", "unstated"};

unsigned right_named(struct cursor name)
{
    for (unsigned bit = 0; right_names[bit]; bit++)
        if (cursor_equals_any_case(name, right_names[bit]))
            return 1U << bit;
    return 0;
}

void right_names_add(struct text *text, unsigned rights)
{
    for (unsigned bit = 0; right_names[bit]; bit++)
        if (rights & 1U << bit)
            text_printf(text, "%s%s", right_names[bit], rights >> (bit + 1) ? ", " : "");
}

void permissions_add(struct permissions *permissions, const struct permission_rule *rule)
{
    struct permission_rule copy = *rule;

    copy.subject = copy_string(rule->subject);
    permissions->rules = grow_array(permissions->rules, permissions->count, sizeof copy);
    permissions->rules[permissions->count++] = copy;
}

void permissions_add_all(struct permissions *permissions, const struct permissions *more)
{
    for (size_t i = 0; i < more->count; i++)
        permissions_add(permissions, &more->rules[i]);
}

void permissions_grant(struct permissions *grants, enum subject_kind kind, const char *subject,
                       unsigned right)
{
    for (size_t i = 0; i < grants->count; i++) {
        if (grants->rules[i].kind == kind && strcmp(grants->rules[i].subject, subject) == 0) {
            grants->rules[i].rights[PERMISSION_ALLOW] |= right;
            return;
        }
    }
    if (grants->count <= GRANT_LIMIT)
        permissions_add(grants,
                        &(struct permission_rule){kind, (char *)subject, {[PERMISSION_ALLOW] = right}});
}

bool permissions_hold(const struct permissions *grants, const struct permission_rule *wanted)
{
    unsigned missing = wanted->rights[PERMISSION_ALLOW];

    for (const struct permission_rule *rule = grants->rules; rule && rule < grants->rules + grants->count;
         rule++)
        if (rule->kind == wanted->kind && strcmp(rule->subject, wanted->subject) == 0)
            missing &= ~rule->rights[PERMISSION_ALLOW];
    return !missing;
}

void permissions_free(struct permissions *permissions)
{
    for (size_t i = 0; i < permissions->count; i++)
        free(permissions->rules[i].subject);
    free(permissions->rules);
    limits_free(&permissions->limits);
    *permissions = (struct permissions){0};
}

static struct ruling ruling_of(const struct permission_rule *rule, unsigned right)
{
    enum permission permission = PERMISSION_DENY;

    while (permission != PERMISSION_UNSTATED && !(rule->rights[permission] & right))
        permission++;
    return (struct ruling){permission, permission == PERMISSION_UNSTATED ? NULL : rule};
}

static bool outranks(struct ruling one, struct ruling other)
{
    if (!other.rule)
        return true;
    if (one.rule->is_preset != other.rule->is_preset)
        return other.rule->is_preset;

    size_t length = strlen(one.rule->subject), other_length = strlen(other.rule->subject);
    size_t pattern = one.rule->pattern_size, other_pattern = other.rule->pattern_size;

    if (length != other_length)
        return length > other_length;
    if (pattern != other_pattern)
        return !pattern || (other_pattern && pattern > other_pattern);
    return one.permission < other.permission;
}

struct ruling permissions_decide(const struct permissions *permissions, enum subject_kind kind,
                                 bool (*covers)(const char *subject, const void *thing), const void *thing,
                                 unsigned right)
{
    struct ruling best = {PERMISSION_UNSTATED};

    for (size_t i = 0; i < permissions->count; i++) {
        struct ruling ruling = ruling_of(&permissions->rules[i], right);

        if (ruling.rule && ruling.rule->kind == kind && covers(ruling.rule->subject, thing)
            && outranks(ruling, best))
            best = ruling;
    }
    return best;
}

static bool holds_path(const char *folder, const void *path)
{
    return path_is_within(path, folder);
}

struct ruling permissions_for_path(const struct permissions *permissions, const char *path, unsigned right)
{
    return permissions_decide(permissions, SUBJECT_PATH, holds_path, path, right);
}

static bool matches_name(const char *pattern, const void *name)
{
    return fnmatch(pattern, name, FNM_CASEFOLD) == 0;
}

struct ruling permissions_for_tool(const struct permissions *permissions, const char *name)
{
    return permissions_decide(permissions, SUBJECT_TOOL, matches_name, name, RIGHT_RUN);
}

static bool is_same_or_every(const char *subject, const void *other)
{
    return strcmp(subject, other) == 0 || strcmp(subject, EVERY_COMMAND) == 0;
}

struct ruling permissions_for_command(const struct permissions *permissions, const char *pattern,
                                      unsigned right)
{
    return permissions_decide(permissions, SUBJECT_COMMAND, is_same_or_every, pattern, right);
}

/* A box lets the deepest rule decide. It comes to the same once each rule has lost the rights on which it is
 * overruled at its own path. */
static void add_unless_overruled(const struct permissions *permissions, const struct permission_rule *rule,
                                 bool is_for_dsh, struct rights *rights)
{
    unsigned held[PERMISSION_UNSTATED] = {0};

    for (unsigned right = RIGHT_READ; right & RIGHTS_ALL; right <<= 1) {
        struct ruling own = ruling_of(rule, right);

        if (own.rule && permissions_for_path(permissions, rule->subject, right).rule == rule)
            held[own.permission] |= right;
    }

    unsigned allowed = held[PERMISSION_ALLOW], denied = held[PERMISSION_DENY] | held[PERMISSION_ASK];
    if (is_for_dsh) {
        allowed &= RIGHT_READ;
        denied = (denied & RIGHT_READ) | (denied & RIGHTS_TO_CHANGE ? RIGHTS_TO_CHANGE : 0);
    }

    char *origin = rule->line && !is_for_dsh ? format_string("%s:%zu", permissions->file, rule->line) : NULL;
    if (allowed || denied)
        rights_add(rights, rule->subject, allowed, denied, origin);
    if (origin && denied)
        rights->rules[rights->count - 1].askable = held[PERMISSION_ASK];
    free(origin);
}

void permissions_to_command_rights(const struct permissions *permissions, struct rights *rights)
{
    struct ruling network = permissions_for_command(permissions, EVERY_COMMAND, RIGHT_NETWORK);

    *rights = (struct rights){.is_offline = network.rule && network.permission != PERMISSION_ALLOW};
    for (size_t i = 0; i < permissions->count; i++)
        if (permissions->rules[i].kind == SUBJECT_PATH)
            add_unless_overruled(permissions, &permissions->rules[i], false, rights);
}

void permissions_to_dsh_rights(const struct permissions *permissions, struct rights *rights)
{
    *rights = (struct rights){0};
    for (size_t i = 0; i < permissions->count; i++)
        if (permissions->rules[i].kind == SUBJECT_PATH && !permissions->rules[i].is_preset)
            add_unless_overruled(permissions, &permissions->rules[i], true, rights);
}
