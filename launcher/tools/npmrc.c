#include "launcher/tools/npmrc.h"

#include <string.h>

#include "certs/trust_store.h"
#include "launcher/tools/settings_filter.h"
#include "lib/base/memory.h"
#include "lib/process/helper.h"

enum { FILE_LIMIT = 1 << 20 };

struct reading {
    const char *key;
    struct text content;
    struct text *answer;
};

static void note_setting(void *owner, const char *name, struct cursor value, struct text *kept)
{
    struct reading *reading = owner;

    if (!reading->answer->size && strcmp(name, reading->key) == 0)
        text_printf(reading->answer, "=%.*s", CURSOR_FORMAT(setting_unquote(value)));
}

static bool find_setting(void *owner, struct text *answer, struct error *error)
{
    struct reading *reading = owner;

    reading->answer = answer;
    settings_filter("ini", text_cursor(&reading->content), (struct settings_rule){note_setting, reading},
                    &(struct text){0});
    return true;
}

static bool find_certificates(void *owner, struct text *answer, struct error *error)
{
    struct reading *reading = owner;

    pem_add_new_certificates(answer, text_cursor(&reading->content), cursor_of(NULL));
    return true;
}

/* A file that lacks the text `key` costs no process. */
static void parse_file(const struct boundary *boundary, const char *path, const char *key, helper_step *parse,
                       struct text *answer)
{
    struct reading reading = {key};
    struct error error;

    if (path_read(path, FILE_LIMIT, &reading.content) && cursor_contains(text_cursor(&reading.content), key)
        && !helper_parse(parse, &reading, boundary->user_home, answer, &error))
        tell_user("cannot read npm's settings, so they are passed over: %s", error.text);
    text_wipe(&reading.content);
}

/* Allocated; NULL where neither file has the key. */
static char *setting_of(const struct box_plan *plan, const struct boundary *boundary, const char *key)
{
    const char *folders[] = {plan->workspace, plan->home};
    struct text found = {0};

    for (size_t i = 0; !found.size && i < COUNT_OF(folders); i++) {
        char *path = format_string("%s/.npmrc", folders[i]);

        parse_file(boundary, path, key, find_setting, &found);
        free(path);
    }

    char *value = found.size ? copy_string(found.data + strlen("=")) : NULL;
    text_free(&found);
    return value;
}

void npmrc_plan_prefix(struct box_plan *plan, const struct boundary *boundary)
{
    char *prefix = setting_of(plan, boundary, "prefix");

    if (!prefix)
        plan_printf_variable(plan, "NPM_CONFIG_PREFIX=%s/.local", plan->home);
    free(prefix);
}

void npmrc_plan_cafile(struct box_plan *plan, const struct boundary *boundary, struct cursor bundle)
{
    char *named = setting_of(plan, boundary, "cafile");

    if (!named)
        return;

    struct cursor name = cursor_of(named);
    const char *folder = cursor_skip(&name, "~/") ? plan->home : plan->workspace;
    char *source = path_resolve_from(folder, name), *path = format_string("%s/npm-roots.pem", plan->files);
    struct text roots = {0};

    text_add_bytes(&roots, bundle);
    text_add(&roots, "\n");
    if (source && plan_access(plan, source) != BOX_HIDDEN)
        parse_file(boundary, source, "CERTIFICATE", find_certificates, &roots);
    plan_adopt_file(plan, path, &roots);
    plan_printf_variable(plan, "NPM_CONFIG_CAFILE=%s", path);
    free(path);
    free(source);
    free(named);
}
