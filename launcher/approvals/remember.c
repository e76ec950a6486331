#include "launcher/approvals/remember.h"

#include "launcher/permissions/listing.h"
#include "launcher/permissions/load.h"
#include "lib/base/memory.h"
#include "lib/policy/draft.h"
#include "lib/policy/yaml_edit.h"

static cJSON *to_item(const struct boundary *boundary, const struct permission_rule *rule)
{
    cJSON *item = cJSON_CreateObject();
    char *subject = permissions_spell(boundary, rule);

    cJSON_AddStringToObject(item, subject_names[rule->kind], subject);

    cJSON *rights = cJSON_AddArrayToObject(item, permission_names[PERMISSION_ALLOW]);
    for (unsigned bit = 0; right_names[bit]; bit++)
        if (rule->rights[PERMISSION_ALLOW] & 1U << bit)
            cJSON_AddItemToArray(rights, cJSON_CreateString(right_names[bit]));
    cJSON_AddStringToObject(item, "workspace", boundary_original(boundary, boundary->workspace));
    free(subject);
    return item;
}

/* Adds to `missing` the granted rules that the draft lacks, and returns its tree; or NULL. */
static struct yaml_node *compare(const struct boundary *boundary, const struct draft *draft,
                                 const struct permissions *granted, cJSON *missing, struct error *error)
{
    struct yaml_node *root = yaml_parse(draft->name, text_cursor(&draft->content), error);
    struct permissions written = {0};

    if (root && !permissions_read(&written, boundary, root, NULL, error)) {
        yaml_release(root);
        root = NULL;
    }
    for (size_t i = 0; i < granted->count; i++)
        if (!permissions_hold(&written, &granted->rules[i]))
            cJSON_AddItemToArray(missing, to_item(boundary, &granted->rules[i]));
    permissions_free(&written);
    return root;
}

static bool extend(const struct boundary *boundary, struct draft *draft, const struct permissions *granted,
                   struct error *error)
{
    cJSON *missing = cJSON_CreateArray(), *left = cJSON_CreateArray();
    struct yaml_node *before = compare(boundary, draft, granted, missing, error), *after = NULL;

    if (before) {
        struct yaml_edit editing = {text_cursor(&draft->content), before};
        struct text extended = {0};

        yaml_edit_append(&editing, "rules", missing);
        yaml_edit_finish(&editing, &extended);
        text_free(&draft->content);
        draft->content = extended;
        after = compare(boundary, draft, granted, left, error);
    }

    bool done = after && (!left->child || fail(error, "the rule does not fit into %s", draft->name));
    yaml_release(before);
    yaml_release(after);
    cJSON_Delete(missing);
    cJSON_Delete(left);
    return done;
}

bool permissions_remember(const struct boundary *boundary, const char *file,
                          const struct permissions *granted, struct error *error)
{
    struct draft draft;
    bool done = draft_open(&draft, file, "launcher/approvals/assets/new-permissions.yaml", error)
        && extend(boundary, &draft, granted, error) && draft_save(&draft, error);

    draft_close(&draft);
    return done;
}
