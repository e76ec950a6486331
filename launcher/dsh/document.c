#include "launcher/dsh/document.h"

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
    struct text answer = {0};
    bool has_answered = helper_parse(answer_question, &(struct question){read, reading},
                                     paths->boundary.user_home, &answer, error);
    cJSON *value = has_answered ? json_parse(text_cursor(&answer), NULL) : NULL;

    if (has_answered && !value)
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
