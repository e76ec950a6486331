#include "tests/seatbelt/profile/profile.h"

#include <assert.h>
#include <string.h>

#include "lib/base/memory.h"
#include "tests/seatbelt/profile/filter.h"
#include "tests/seatbelt/profile/operations.h"

struct rule {
    struct verdict verdict;
    struct filter *filters; /* any of which must match */
    const struct rule *earlier;
};

/* The rules that name one operation. */
struct rules {
    const struct rule *last_filtered, *last_unfiltered;
};

struct profile {
    struct filter_scope scope;
    struct rules *rules; /* in the order of operations[] */
};

static bool compile_modifier(struct profile *profile, const struct form *form, struct verdict *verdict,
                             struct error *error)
{
    const struct form *name = form->first->next;

    if (form_is_call(form, "with", 2) && strcmp(name->text, "message") == 0)
        return filter_string(&profile->scope, name->next, &verdict->message, error);
    if (form_is_call(form, "with", 2) && strcmp(name->text, "errno") == 0 && name->next->kind == FORM_SYMBOL
        && strcmp(name->next->text, "ENOENT") == 0)
        return verdict->seems_missing = true;
    if (form_is_call(form, "with", 1) && strcmp(name->text, "no-log") == 0)
        return verdict->is_silent = true;
    return form_refuse_unbound(name ? name : form, error);
}

static void add_rule(struct profile *profile, const struct operation *operation, struct rule rule)
{
    struct rules *rules = &profile->rules[operation - operations];
    const struct rule **last = rule.filters ? &rules->last_filtered : &rules->last_unfiltered;
    struct rule *copy = arena_allocate(&profile->scope.arena, sizeof *copy);

    rule.earlier = *last;
    *copy = rule;
    *last = copy;
}

/* (allow OPERATION... FILTER-OR-MODIFIER...), or deny. */
static bool compile_rule(struct profile *profile, const struct form *form, struct error *error)
{
    struct rule rule = {.verdict.is_allowed = strcmp(form_head(form), "allow") == 0};
    const struct form *names = form->first->next, *rest = names;

    for (; rest && rest->kind == FORM_SYMBOL; rest = rest->next)
        if (!operation_find(rest->text))
            return form_refuse_unbound(rest, error);
    if (rest == names)
        return form_refuse(form, "a rule must start with an operation", error);
    for (const struct form *item = rest; item; item = item->next)
        if (strcmp(form_head(item), "with") == 0
                ? !compile_modifier(profile, item, &rule.verdict, error)
                : !filter_compile(&profile->scope, item, &rule.filters, error))
            return false;
    for (; names != rest; names = names->next)
        add_rule(profile, operation_find(names->text), rule);
    return true;
}

static bool compile_statement(struct profile *profile, const struct form *form, struct error *error)
{
    if (strcmp(form_head(form), "allow") == 0 || strcmp(form_head(form), "deny") == 0)
        return compile_rule(profile, form, error);
    if (!form_is_call(form, "if", 2))
        return form_refuse_unbound(form, error);

    const struct form *condition = form->first->next;
    if (!form_is_call(condition, "defined?", 1) || condition->first->next->kind != FORM_QUOTED_SYMBOL)
        return form_refuse(condition, "the only known condition is (defined? 'OPERATION)", error);
    return !operation_find(condition->first->next->text)
        || compile_statement(profile, condition->next, error);
}

static bool compile_source(struct profile *profile, const char *source, struct error *error)
{
    const struct form *form;

    if (!forms_read(source, &profile->scope.arena, &form, error))
        return false;
    if (!form_is_call(form, "version", 1) || form->first->next->number != 1)
        return fail(error, "no version specified");
    while ((form = form->next))
        if (!compile_statement(profile, form, error))
            return false;
    return true;
}

struct profile *profile_compile(const char *source, const struct strings *parameters, struct error *error)
{
    struct profile *profile = allocate(sizeof *profile);

    profile->scope.parameters = parameters;
    profile->rules = arena_allocate(&profile->scope.arena, operation_count * sizeof *profile->rules);
    if (compile_source(profile, source, error))
        return profile;
    profile_free(profile);
    return NULL;
}

void profile_free(struct profile *profile)
{
    if (profile)
        filter_scope_free(&profile->scope);
    free(profile);
}

/* An operation's filtered rules from last to first, then its unfiltered one, then the same for the wider
 * operation. With a NULL request, every filter of a deny is taken to match, and none of an allow. */
static struct verdict decide(const struct profile *profile, const struct operation *operation,
                             const struct request *request)
{
    const struct rules *rules = &profile->rules[operation - operations];

    for (const struct rule *rule = rules->last_filtered; rule; rule = rule->earlier)
        if (request ? filter_any_matches(rule->filters, request) : !rule->verdict.is_allowed)
            return rule->verdict;
    if (rules->last_unfiltered)
        return rules->last_unfiltered->verdict;
    if (operation->parent)
        return decide(profile, operation_find(operation->parent), request);
    return (struct verdict){.is_allowed = strcmp(operation->name, "default") != 0};
}

struct verdict profile_decide(const struct profile *profile, const struct request *request)
{
    const struct operation *operation = operation_find(request->operation);

    assert(operation);
    return decide(profile, operation, request);
}

bool profile_may_deny(const struct profile *profile, const char *prefix)
{
    for (const struct operation *operation = operations; operation < operations + operation_count;
         operation++)
        if (cursor_starts_with(cursor_of(operation->name), prefix)
            && !decide(profile, operation, NULL).is_allowed)
            return true;
    return false;
}
