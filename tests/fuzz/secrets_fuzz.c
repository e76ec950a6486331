/* Any file may be searched. What is found must reach the proxy, and be masked there. */
#include <stdlib.h>

#include "launcher/secrets/list.h"
#include "proxy/inspect/workspace_secrets.h"

static struct cursor input;

static bool read_input(const char *path, size_t limit, struct text *content)
{
    text_add_bytes(content, input);
    return true;
}

static void check_masked(const struct workspace_secrets *secrets, const cJSON *secret)
{
    struct text plain = {0}, json = {0};
    struct strings names = {0};

    text_printf(&plain, "%s%s%s", json_string(secret, "before"), json_string(secret, "value"),
                json_string(secret, "after"));
    text_add_json(&json, text_cursor(&plain));
    if (!workspace_secrets_mask_json(secrets, &json, &names))
        abort();
    text_resize(&json, 0);
    text_add_bytes(&json, input);
    workspace_secrets_mask_json(secrets, &json, &names);
    workspace_secrets_mask_text(secrets, &json, &names);
    strings_free(&names);
    text_free(&plain);
    text_free(&json);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    input = (struct cursor){(const char *)data, size};

    cJSON *found = secrets_list(&(struct strings){(char *[]){"/.env"}, 1}, "", read_input, NULL);
    char *message = cJSON_PrintUnformatted(found);
    cJSON *received = json_parse(cursor_of(message), NULL), *secret;
    struct workspace_secrets *secrets = workspace_secrets_load(received);

    if (found && !received)
        abort();
    cJSON_ArrayForEach (secret, received)
        check_masked(secrets, secret);
    workspace_secrets_free(secrets);
    cJSON_Delete(received);
    cJSON_Delete(found);
    cJSON_free(message);
    return 0;
}
