#include "lib/policy/edit.h"

#include <string.h>

#include "lib/base/memory.h"
#include "lib/base/table.h"
#include "lib/policy/advice.h"
#include "lib/policy/draft.h"
#include "lib/policy/load.h"
#include "lib/policy/rule.h"
#include "lib/policy/yaml_edit.h"

#define NEW_ALLOWLIST "lib/policy/assets/new-allowlist.yaml"

/* A top-level list of the file. */
struct section {
    const char *key;
    const char *done; /* how a note starts */
    enum edit_action action;
    enum verdict verdict;
    bool holds_presets;
};

static const struct section sections[] = {
    {"presets", "allowed the preset", EDIT_ALLOW, VERDICT_ALLOW, true},
    {"allow", "allowed", EDIT_ALLOW, VERDICT_ALLOW},
    {"deny", "denied", EDIT_DENY, VERDICT_DENY},
    {"trap", "trapped", EDIT_TRAP, VERDICT_TRAP},
};

/* The work on one section. */
struct pass {
    struct edit *edit;
    const struct section *section;
    const struct yaml_node *list; /* NULL where the file has none */
    size_t count;                 /* of the items that it should end with */
    struct table pending;         /* name -> the edit_item, until an entry of that name is met */
    struct yaml_edit editing;
    struct error *error;
};

/* The canonical name; empty for a blank entry. */
static const char *name_of(const struct pass *pass, const struct yaml_node *entry,
                           char name[PATTERN_TEXT_SIZE])
{
    struct pattern pattern;

    return entry->kind != NODE_NULL && rule_read_pattern(entry, pass->section->verdict, &pattern, NULL)
        ? pattern_format(&pattern, name)
        : "";
}

/* Adds to `members` the options that `rule` lacks. */
static bool add_options(const struct edit_options *options, const struct rule *rule, cJSON *members,
                        struct error *error)
{
    static const char *const read_only[] = {"GET", "HEAD"};
    const struct binding *binding = rule->binding;
    size_t reading_methods =
        strings_contain(&binding->methods, "GET") + strings_contain(&binding->methods, "HEAD");

    if ((options->key && binding->key && strcmp(options->key, binding->key) != 0)
        || (options->is_read_only && binding->methods.count > reading_methods))
        return fail(error, "%s has another key or other methods; edit the line, or remove the rule first",
                    rule->text);
    if (options->is_private && !rule->is_private)
        cJSON_AddTrueToObject(members, "private");
    if (options->key && !binding->key)
        cJSON_AddStringToObject(members, "key", options->key);
    if (options->is_read_only && !binding->methods.count)
        cJSON_AddItemToObject(members, "methods", cJSON_CreateStringArray(read_only, COUNT_OF(read_only)));
    return true;
}

static bool update_entry(struct pass *pass, const struct yaml_node *entry, const struct edit_item *item)
{
    struct arena arena = {0};
    struct pattern pattern;
    const struct rule *rule = rule_read(entry, pass->section->verdict, &pattern, &arena, pass->error);
    cJSON *members = cJSON_CreateObject();
    bool done =
        rule && (add_options(&item->options, rule, members, pass->error) || yaml_locate(entry, pass->error));

    if (done && members->child)
        yaml_edit_extend(&pass->editing, entry, "host", members);
    strings_printf(&pass->edit->notes, "%s %s %s", pass->section->done, item->name,
                   members->child ? "already, and added these options to its rule" : "already");
    cJSON_Delete(members);
    arena_free(&arena);
    return done;
}

static void append_pending(struct pass *pass)
{
    cJSON *entries = cJSON_CreateArray();

    for (size_t i = 0; i < pass->edit->count; i++) {
        const struct edit_item *item = &pass->edit->items[i];

        if (table_get(&pass->pending, cursor_of(item->name)) != item)
            continue;

        cJSON *entry = cJSON_CreateObject(), *host = cJSON_AddStringToObject(entry, "host", item->name);
        add_options(&item->options, &(struct rule){.binding = &no_binding}, entry, NULL);
        if (!host->next) {
            cJSON_Delete(entry);
            entry = cJSON_CreateString(item->name);
        }
        cJSON_AddItemToArray(entries, entry);
        strings_printf(&pass->edit->notes, "%s %s", pass->section->done, item->name);
        pass->count++;
    }
    yaml_edit_append(&pass->editing, pass->section->key, entries);
    cJSON_Delete(entries);
}

static bool change_entries(struct pass *pass)
{
    bool *is_named = allocate(pass->count), removes = pass->edit->action == EDIT_REMOVE, done = true;
    struct strings met = {0};
    size_t occurrences = 0;

    for (size_t i = 0; done && pass->list && i < pass->list->count; i++) {
        char text[PATTERN_TEXT_SIZE];
        const char *name = name_of(pass, pass->list->items[i], text);
        const struct edit_item *item = table_get(&pass->pending, cursor_of(name));

        if (item && removes && pass->edit->occurrence && ++occurrences != pass->edit->occurrence)
            continue;
        is_named[i] = item != NULL;
        if (item && removes) {
            strings_printf(&pass->edit->notes, "removed %s from %s", name, pass->section->key);
            pass->count--;
        } else if (item) {
            done = update_entry(pass, pass->list->items[i], item);
            strings_add(&met, name);
        }
    }
    for (size_t i = 0; i < met.count; i++)
        table_remove(&pass->pending, cursor_of(met.items[i]));
    if (!removes)
        append_pending(pass);
    else if (pass->list)
        yaml_edit_remove(&pass->editing, pass->list, is_named);
    strings_free(&met);
    free(is_named);
    return done;
}

/* Whether splicing did what was meant: the section has its new length, and the others their old. */
static bool came_out_right(const struct pass *pass, const struct yaml_node *edited)
{
    for (size_t i = 0; edited && i < COUNT_OF(sections); i++) {
        const struct yaml_node *before = yaml_member(pass->editing.root, sections[i].key);
        const struct yaml_node *after = yaml_member(edited, sections[i].key);
        size_t expected = &sections[i] == pass->section ? pass->count : before ? before->count : 0;

        if ((after ? after->count : 0) != expected)
            return false;
    }
    return edited != NULL;
}

/* `*root` is the tree of the draft's content, before and after. */
static bool edit_section(struct edit *edit, const struct section *section, struct draft *draft,
                         struct yaml_node **root, struct error *error)
{
    const struct yaml_node *list = yaml_member(*root, section->key);
    struct pass pass = {edit,
                        section,
                        list,
                        list ? list->count : 0,
                        .editing = {text_cursor(&draft->content), *root},
                        .error = error};
    struct text result = {0};

    for (size_t i = edit->count; i-- > 0;)
        if (edit->items[i].is_preset == section->holds_presets)
            table_put(&pass.pending, cursor_of(edit->items[i].name), &edit->items[i]);

    bool done = !pass.pending.count || change_entries(&pass);
    table_free(&pass.pending, NULL);
    if (!pass.editing.patch_count)
        return done;
    yaml_edit_finish(&pass.editing, &result);

    struct yaml_node *edited = yaml_parse(draft->name, text_cursor(&result), NULL);
    done = done
        && (came_out_right(&pass, edited)
            || yaml_fail(list ? list : *root, error,
                         "this edit cannot be made safely: the file would be too large, or this part of it "
                         "uses YAML such as an alias; make the change by hand"));
    yaml_release(*root);
    *root = edited;
    text_free(&draft->content);
    draft->content = result;
    return done;
}

static bool edit_sections(struct edit *edit, struct draft *draft, struct yaml_node **root,
                          struct error *error)
{
    bool done = true;

    for (size_t i = 0; done && i < COUNT_OF(sections); i++)
        if (edit->action == EDIT_REMOVE ? !edit->list || strcmp(edit->list, sections[i].key) == 0
                                        : edit->action == sections[i].action)
            done = edit_section(edit, &sections[i], draft, root, error);
    return done;
}

static bool check_allowable(const struct policy *policy, const struct suggestion_scope *scope,
                            const struct edit_item *item, struct error *error)
{
    const struct edit_options *options = &item->options;
    struct pattern pattern;

    if (item->is_preset)
        return !(options->is_private || options->is_read_only || options->key)
            || fail(error, "%s is a preset, which brings its own options; name a host instead", item->name);
    if (!pattern_parse(cursor_of(item->name), &pattern, error)
        || (options->key && !rule_check_key(&pattern, options->key, error)))
        return false;

    const struct rule *earlier = advice_overruling(policy, VERDICT_ALLOW, &pattern);
    if (earlier && earlier->origin == ORIGIN_BUILT_IN)
        return fail(error,
                    "%s cannot be allowed: it is DeepSeek's, which is trapped whatever the allowlist says",
                    item->name);
    if (!earlier)
        return true;

    struct text command = {0};
    suggestion_add(&command, scope, "remove", earlier->text, NULL);
    fail(error, "%s:%u: %s cannot be allowed while \"%s\" holds %s; first run: %s", earlier->source,
         earlier->line, item->name, verdict_name(earlier->verdict), earlier->text, text_string(&command));
    text_free(&command);
    return false;
}

/* Says where the result is not what the user may think. */
static void add_warnings(struct edit *edit, const struct policy *policy)
{
    struct yaml_node *shared_hosts = advice_shared_hosts();

    for (size_t i = 0; i < edit->count; i++) {
        const char *name = edit->items[i].name, *risk;
        struct pattern pattern;

        if (edit->items[i].is_preset || !pattern_parse(cursor_of(name), &pattern, NULL))
            continue;

        struct decision decision = policy_decide(policy, &pattern.host, pattern.port ? pattern.port : 443);
        if (edit->action == EDIT_ALLOW && (risk = advice_risk(shared_hosts, policy, &pattern)))
            strings_printf(&edit->notes, "take care: the box can send data to anyone through %s: %s", name,
                           risk);
        if (edit->action == EDIT_REMOVE && decision.verdict == VERDICT_ALLOW) {
            struct text note = {0};
            bool was_refused = edit->list && strcmp(edit->list, "allow") != 0;

            text_printf(&note, "%s is %s allowed, by %s (", name, was_refused ? "now" : "still",
                        decision.rule->text);
            rule_describe_source(decision.rule, &note);
            text_add(&note, was_refused ? ")" : "); remove that, or deny this");
            strings_adopt(&edit->notes, text_release(&note));
        }
    }
    yaml_release(shared_hosts);
}

static struct policy *load_draft(const struct draft *draft, const struct yaml_node *root, struct error *error)
{
    struct policy_source source = {
        .path = draft->name, .tree = root, .binds_presets = true, .skips_network = true, .skips_hash = true};

    return policy_load(&source, error);
}

static bool edit_draft(struct edit *edit, struct draft *draft, struct error *error)
{
    struct yaml_node *root = yaml_parse(draft->name, text_cursor(&draft->content), error);
    struct policy *policy = root ? load_draft(draft, root, error) : NULL;
    char *original = cursor_copy(text_cursor(&draft->content));
    bool done = policy != NULL;

    for (size_t i = 0; done && edit->action == EDIT_ALLOW && i < edit->count; i++)
        done = check_allowable(policy, &edit->scope, &edit->items[i], error);
    done = done && edit_sections(edit, draft, &root, error);
    if (done && strcmp(original, text_string(&draft->content)) != 0) {
        policy_free(policy);
        policy = load_draft(draft, root, error);
        done = (policy || fail_within(error, "nothing is changed, since the result would not load"))
            && draft_save(draft, error);
        text_add(&edit->before, original);
        text_add_bytes(&edit->after, text_cursor(&draft->content));
    } else if (done && edit->action == EDIT_REMOVE) {
        struct text note = {0};

        text_printf(&note, "%s has no such rule; to see those it has: ", draft->name);
        suggestion_add(&note, &edit->scope, "list", NULL, NULL);
        strings_adopt(&edit->notes, text_release(&note));
    }
    if (done)
        add_warnings(edit, policy);
    policy_free(policy);
    yaml_release(root);
    free(original);
    return done;
}

bool edit_apply(struct edit *edit, const char *path, struct error *error)
{
    struct draft draft;
    bool done = draft_open(&draft, path, NEW_ALLOWLIST, error) && edit_draft(edit, &draft, error);

    draft_close(&draft);
    return done;
}

bool edit_undo(const struct edit *edit, const char *path, struct error *error)
{
    struct draft draft;
    bool done = draft_open(&draft, path, NEW_ALLOWLIST, error)
        && (cursor_equals(text_cursor(&draft.content), text_string(&edit->after))
            || fail(error, "%s has changed since, so that cannot be undone; add the rule again", path));

    if (done) {
        text_resize(&draft.content, 0);
        text_add_bytes(&draft.content, text_cursor(&edit->before));
        done = draft_save(&draft, error);
    }
    draft_close(&draft);
    return done;
}
