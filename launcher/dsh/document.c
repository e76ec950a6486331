#include "launcher/dsh/document.h"

#include <ctype.h>
#include <errno.h>

#include "lib/base/file.h"
#include "lib/base/memory.h"
#include "lib/process/helper.h"

enum { DOCUMENT_LIMIT = 1 << 20 };

struct question {
    document_reader *read;
    const struct reading *reading;
};

static bool answer_question(void *owner, struct text *answer, struct error *error)
{
    const struct question *question = owner;
    cJSON *value = question->read(question->reading, error);
    char *json = cJSON_PrintUnformatted(value);

    text_add_bytes(answer, cursor_of(json));
    free(json);
    cJSON_Delete(value);
    return value != NULL;
}

cJSON *document_ask(const struct run_paths *paths, document_reader *read, const struct reading *reading,
                    struct error *error)
{
    struct helper_job job = {answer_question, &(struct question){read, reading},
                             &(struct confinement){paths->boundary.user_home}};
    struct text answer = {0};

    if (!helper_do(&job, &answer, error))
        return NULL;

    cJSON *value = cJSON_Parse(text_string(&answer));
    if (!value)
        fail(error, "%s is nested too deeply", reading->name);
    text_wipe(&answer);
    return value;
}

bool document_read_text(const struct run_paths *paths, const char *path, struct text *content,
                        struct error *error)
{
    char *resolved = boundary_resolve(&paths->boundary, path, error);
    bool done = resolved && (file_read(resolved, DOCUMENT_LIMIT, content, error) || errno == ENOENT);

    free(resolved);
    return done;
}

cJSON *document_read(const struct run_paths *paths, const char *name, struct error *error)
{
    char *path = format_string("%s/%s", paths->dsh_settings, name);
    struct text content = {0};
    cJSON *value = NULL;

    if (document_read_text(paths, path, &content, error))
        value = content.size
            ? document_ask(paths, read_yaml, &(struct reading){path, text_cursor(&content)}, error)
            : cJSON_CreateNull();
    text_wipe(&content);
    free(path);
    return value;
}

static bool is_plain_byte(uint8_t byte)
{
    return isalnum(byte) || byte == '-';
}

/* Maps go in block style, and all else as JSON, which is YAML too. */
static void add_value(const cJSON *value, int indent, struct text *yaml)
{
    if (!cJSON_IsObject(value) || !value->child) {
        char *json = cJSON_PrintUnformatted(value);

        text_printf(yaml, " %s", json);
        free(json);
        return;
    }
    for (const cJSON *member = value->child; member; member = member->next) {
        struct cursor name = cursor_of(member->string);

        text_printf(yaml, "\n%*s", indent, "");
        if (isalpha((uint8_t)member->string[0]) && cursor_is_all(name, is_plain_byte)
            && !cursor_is_among(name, (const char *[]){"null", "true", "false", NULL}))
            text_add_bytes(yaml, name);
        else
            text_add_json(yaml, name);
        text_add(yaml, ":");
        add_value(member, indent + 2, yaml);
    }
}

void document_format(const cJSON *map, struct text *yaml)
{
    text_add(yaml, "---");
    add_value(map, 0, yaml);
    text_add(yaml, "\n");
}
