#include "lib/policy/preset.h"

#include "lib/base/embedded.h"
#include "lib/base/spelling.h"
#include "lib/base/suggestion.h"

static bool name_of(const struct embedded_file *file, struct cursor *name)
{
    struct cursor path = cursor_of(file->path);

    return cursor_skip(&path, "allowlists/") && !cursor_contains(path, "/")
        && cursor_take_until(&path, ".yaml", name);
}

void preset_names(struct strings *names)
{
    struct cursor name;

    for (const struct embedded_file *file = embedded_files; file->path; file++)
        if (name_of(file, &name))
            strings_adopt(names, cursor_copy(name));
}

const char *preset_find(const char *name, struct error *error)
{
    struct strings names = {0};
    struct text advice = {0};
    struct cursor found;

    for (const struct embedded_file *file = embedded_files; file->path; file++)
        if (name_of(file, &found) && cursor_equals_any_case(found, name))
            return file->content;
    preset_names(&names);
    if (cursor_equals_any_case(cursor_of(name), "deepseek"))
        text_add(&advice, "DeepSeek is always trapped, so choose another provider");
    else if (cursor_equals_any_case(cursor_of(name), "npm"))
        text_printf(&advice, "to add the registry that your npm uses, run: %s",
                    suggest("allow", "npm", NULL).text);
    else
        spelling_advise(&advice, name, (const char *const *)names.items);
    fail(error, "there is no preset \"%.80s\"; %s", name, text_string(&advice));
    text_free(&advice);
    strings_free(&names);
    return NULL;
}
