#include "launcher/guest/list_secrets.h"

#include <unistd.h>

#include "launcher/secrets/list.h"
#include "lib/base/file.h"

enum { REQUEST_LIMIT = 16 << 20 };

/* A box may not be able to open each folder on the way, as path_read() does. */
static bool read_in_box(const char *path, size_t limit, struct text *content)
{
    return file_read(path, limit, content, NULL);
}

int secrets_list_run(const char *file)
{
    struct text content = {0};
    struct strings paths = {0};
    struct error error = {"the list of files is damaged"};
    cJSON *request =
        file_read(file, REQUEST_LIMIT, &content, &error) ? cJSON_Parse(text_string(&content)) : NULL;
    const cJSON *path;

    cJSON_ArrayForEach (path, json_member(request, "paths"))
        strings_add(&paths, path->valuestring);

    cJSON *secrets = request ? secrets_list(&paths, json_string(request, "salt"), read_in_box, &error) : NULL;
    char *output = cJSON_PrintUnformatted(secrets);
    int status = output && file_write_all(STDOUT_FILENO, cursor_of(output)) ? EXIT_HOLDS : exit_with(&error);

    cJSON_free(output);
    cJSON_Delete(secrets);
    cJSON_Delete(request);
    strings_free(&paths);
    text_free(&content);
    return status;
}
