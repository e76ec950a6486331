/* Whatever may leave for OpenRouter is still JSON, and another parser finds DeepSeek excluded in it. */
#include <stdlib.h>

#include "lib/base/json.h"
#include "lib/policy/load.h"
#include "proxy/inspect/model_review.h"

static bool excludes_deepseek(const cJSON *request)
{
    const cJSON *provider = cJSON_GetObjectItem(request, "provider"),
                *ignored = cJSON_GetObjectItem(provider, "ignore");

    return cursor_equals(
        cursor_of(cJSON_GetStringValue(cJSON_GetArrayItem(ignored, cJSON_GetArraySize(ignored) - 1))),
        "deepseek");
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    static struct policy *policy;
    struct endpoint target = {{"openrouter.ai"}, 443};
    struct text body = {0};

    if (!policy)
        policy = policy_load(
            &(struct policy_source){.run_rules = "allow: [a.example]", .skips_network = true}, NULL);
    text_add_bytes(&body, (struct cursor){(const char *)data, size});
    for (int round = 0; size && round < 2; round++) {
        struct model_review review = {0};

        model_review(&review,
                     &(struct model_request){policy, &target, false, cursor_of("POST"),
                                             cursor_of("/api/v1/chat/completions"), .body = &body});

        cJSON *request = review.refusal ? NULL : json_parse(text_cursor(&body), NULL);
        if ((request && !excludes_deepseek(request)) || (round && review.refusal))
            abort();
        size = review.refusal ? 0 : size;
        cJSON_Delete(request);
        model_review_free(&review);
    }
    text_free(&body);
    return 0;
}
