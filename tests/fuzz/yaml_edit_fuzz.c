/* Splicing stays within the text, whatever YAML it is given. */
#include "lib/base/memory.h"
#include "lib/policy/yaml_edit.h"

static void edit_with(struct cursor source, const struct yaml_node *root, bool removes)
{
    const struct yaml_node *list = yaml_member(root, "allow");
    struct yaml_edit editing = {source, root};
    struct text result = {0};

    if (removes && list) {
        bool *is_removed = allocate(list->count);

        for (size_t i = 0; i < list->count; i++)
            is_removed[i] = (source.size + i) % 3;
        yaml_edit_remove(&editing, list, is_removed);
        free(is_removed);
    } else {
        cJSON *items = json_parse(cursor_of("[\"a.example\", {\"host\": \"*\", \"private\": true}]"), NULL);

        yaml_edit_append(&editing, "allow", items);
        cJSON_Delete(items);
    }
    yaml_edit_finish(&editing, &result);
    text_free(&result);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    struct cursor source = {(const char *)data, size};
    struct yaml_node *root = yaml_parse("fuzz", source, NULL);

    if (root && root->kind == NODE_MAP && yaml_expect_list(yaml_member(root, "allow"), NULL)) {
        edit_with(source, root, false);
        edit_with(source, root, true);
    }
    yaml_release(root);
    return 0;
}
