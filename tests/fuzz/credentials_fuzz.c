/* A stored key goes only where a credential header held the placeholder, and is masked in the form that it
 * takes. The input is a request, in which @ stands for the placeholder and ~ for its Basic form. */
#include <stdlib.h>
#include <unistd.h>

#include "lib/base/memory.h"
#include "lib/keys/keystore.h"
#include "lib/keys/placeholders.h"
#include "proxy/inspect/credentials.h"

#define KEY_NAME "A_KEY"
#define KEY "sk-real-0a9b8c7d6e5f"

static char folder[] = "/tmp/airlock-fuzz-XXXXXX";
static const struct places places = {.config = folder, .shared_config = folder};
static struct server server = {.settings = {.places = &places, .secret = "secret"}};

static void remove_store(void)
{
    char *keys = format_string("%s/keys", folder);

    BEST_EFFORT(keystore_remove(&places, KEY_NAME, NULL));
    rmdir(keys);
    rmdir(folder);
    free(keys);
}

static void check_swap(struct http_head *request)
{
    static const struct binding binding = {.key = KEY_NAME, .header = "x-token"};
    struct credentials credentials = {0};
    struct objection objection =
        credentials_swap(&credentials, &(struct session){&server}, &binding, request, request->target);

    for (size_t i = 0; !objection.reason && i < credentials.header_count; i++) {
        struct added_header added = credentials.headers[i];
        const struct cursor *given = http_head_find(request, added.name);
        bool is_basic = cursor_starts_with(added.value, "Basic ");

        if (!given
            || (is_basic ? credentials.secret_count != 2
                         : !cursor_ends_with(*given, credentials.placeholder)))
            abort();
    }
    secret_admits(server.settings.secret, http_head_find(request, "proxy-authorization"));
    credentials_wipe(&credentials);
}

static void add_request(struct text *request, struct cursor input)
{
    char *placeholder = secret_placeholder(server.settings.secret, KEY_NAME),
         *pair = format_string("ann:%s", placeholder);

    for (uint8_t byte; cursor_take_u8(&input, &byte);) {
        if (byte == '~')
            text_add_base64(request, cursor_of(pair));
        else
            text_add_bytes(request, byte == '@' ? cursor_of(placeholder) : (struct cursor){(char *)&byte, 1});
    }
    free(pair);
    free(placeholder);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    static bool has_store;
    struct text request = {0};
    struct http_head head;

    if (!has_store
        && !(mkdtemp(folder) && atexit(remove_store) == 0
             && keystore_set(&places, KEY_NAME, cursor_of(KEY), NULL)))
        abort();
    has_store = true;
    add_request(&request, (struct cursor){(const char *)data, size});
    if (http_parse_request(text_cursor(&request), &head, NULL) == PARSE_DONE)
        check_swap(&head);
    text_free(&request);
    return 0;
}
