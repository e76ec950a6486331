#include <stdlib.h>
#include <string.h>

#include "certs/nss_store.h"
#include "certs/trust_store.h"
#include "launcher/tools/settings_filter.h"

static void keep_some(void *keeps, const char *name, struct cursor value, struct text *kept)
{
    if (keeps && strlen(name) % 2)
        text_add_bytes(kept, setting_unquote(value));
}

int LLVMFuzzerTestOneInput(const uint8_t *bytes, size_t size)
{
    struct cursor input = {(const char *)bytes, size};
    struct text copy = {0};

    for (const char *const *format = (const char *[]){"ini", "words", "toml", "yaml", "xml", "netrc", NULL};
         *format; format++) {
        settings_filter(*format, input, (struct settings_rule){keep_some, NULL}, &copy);
        if (copy.size)
            abort(); /* nothing comes through that the rule has not kept */
        settings_filter(*format, input, (struct settings_rule){keep_some, &copy}, &copy);
        text_free(&copy);
    }
    pem_add_new_certificates(&copy, input, cursor_of(NULL));
    text_free(&copy);
    nss_store_make(&copy, input);
    text_free(&copy);
    java_store_add_entries(&copy, input);
    java_store_finish(&copy);
    text_free(&copy);
    return 0;
}
