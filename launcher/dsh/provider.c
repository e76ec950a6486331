#include "launcher/dsh/provider.h"

#include "lib/base/memory.h"

/* clang-format off */
static const char *const openai_paths[] = {
    "/chat/completions", "/completions", "/responses", "/embeddings", "/models", "/models/*", NULL};
static const char *const anthropic_paths[] = {"/v1/messages", "/v1/messages/count_tokens", "/v1/models", NULL};
static const char *const gemini_paths[] = {
    "/models/*:generateContent", "/models/*:streamGenerateContent", "/models", NULL};
static const char *const mistral_paths[] = {"/v1/chat/completions", "/v1/models", NULL};
static const char *const bedrock_paths[] = {"/model/*/converse-stream", "/model/*/converse", "/models", NULL};
static const char *const gateway_paths[] = {
    "/v1/chat/completions", "/v1/responses", "/v1/messages", "/v1/models/*:streamGenerateContent", "/v1/models", NULL};

const struct protocol
    protocol_completions = {"openai-completions", "/chat/completions", .paths = openai_paths},
    protocol_responses = {"openai-responses", "/responses", .paths = openai_paths},
    protocol_messages = {"anthropic-messages", "/v1/messages", "/v1", anthropic_paths},
    protocol_gemini = {"google-generative-ai", "/models", NULL, gemini_paths, "x-goog-api-key", "google"},
    protocol_mistral = {"mistral-conversations", "/v1/chat/completions", "/v1", mistral_paths, .route = "mistral"},
    protocol_bedrock = {"bedrock-converse-stream", "/model", .paths = bedrock_paths, .route = "amazon-bedrock"},
    protocol_of_gateways = {.paths = gateway_paths, .header = "x-goog-api-key"};

/* Of dsh's catalogue this leaves out DeepSeek, and those that need more than a key and a URL: Cloudflare, GitHub
 * Copilot, Google Vertex and Radius. */
static const struct provider providers[] = {
    {"anthropic", "https://api.anthropic.com", &protocol_messages, .has_preset = true},
    {"openai", "https://api.openai.com/v1", &protocol_completions, .has_preset = true},
    {"gemini", "https://generativelanguage.googleapis.com/v1beta", &protocol_gemini, "google", .has_preset = true},
    {"openrouter", "https://openrouter.ai/api/v1", &protocol_completions, .has_preset = true},
    {"mistral", "https://api.mistral.ai", &protocol_mistral, .has_preset = true},
    {"groq", "https://api.groq.com/openai/v1", &protocol_completions, .has_preset = true},
    {"xai", "https://api.x.ai/v1", &protocol_completions, .api = "openai-responses", .has_preset = true},
    {"ollama", "http://localhost:11434/v1", &protocol_completions, .api = "openai-completions", .has_preset = true,
     .is_local = true, .tells_url = true},
    {"lmstudio", "http://localhost:1234/v1", &protocol_completions, .api = "openai-completions", .has_preset = true,
     .is_local = true, .tells_url = true},
    {"amazon-bedrock", "https://bedrock-runtime.us-east-1.amazonaws.com", &protocol_bedrock, .tells_url = true},
    {"ant-ling", "https://api.ant-ling.com/v1", &protocol_completions},
    {"azure-openai-responses", NULL, &protocol_responses},
    {"cerebras", "https://api.cerebras.ai/v1", &protocol_completions},
    {"fireworks", "https://api.fireworks.ai/inference", &protocol_completions, .is_gateway = true},
    {"huggingface", "https://router.huggingface.co/v1", &protocol_completions},
    {"kimi-coding", "https://api.kimi.com/coding", &protocol_messages},
    {"minimax", "https://api.minimax.io/anthropic", &protocol_messages},
    {"minimax-cn", "https://api.minimaxi.com/anthropic", &protocol_messages},
    {"moonshotai", "https://api.moonshot.ai/v1", &protocol_completions},
    {"moonshotai-cn", "https://api.moonshot.cn/v1", &protocol_completions},
    {"nvidia", "https://integrate.api.nvidia.com/v1", &protocol_completions},
    {"opencode", "https://opencode.ai/zen", &protocol_completions, .is_gateway = true},
    {"opencode-go", "https://opencode.ai/zen/go", &protocol_completions, .is_gateway = true},
    {"qwen-token-plan", "https://token-plan.ap-southeast-1.maas.aliyuncs.com/compatible-mode/v1", &protocol_completions},
    {"qwen-token-plan-cn", "https://token-plan.cn-beijing.maas.aliyuncs.com/compatible-mode/v1", &protocol_completions},
    {"together", "https://api.together.ai/v1", &protocol_completions},
    {"vercel-ai-gateway", "https://ai-gateway.vercel.sh", &protocol_messages},
    {"xiaomi", "https://api.xiaomimimo.com/v1", &protocol_completions},
    {"xiaomi-token-plan-ams", "https://token-plan-ams.xiaomimimo.com/v1", &protocol_completions},
    {"xiaomi-token-plan-cn", "https://token-plan-cn.xiaomimimo.com/v1", &protocol_completions},
    {"xiaomi-token-plan-sgp", "https://token-plan-sgp.xiaomimimo.com/v1", &protocol_completions},
    {"zai", "https://api.z.ai/api/coding/paas/v4", &protocol_completions},
    {"zai-coding-cn", "https://open.bigmodel.cn/api/coding/paas/v4", &protocol_completions},
};
/* clang-format on */

static const struct protocol *const protocols[] = {
    &protocol_completions, &protocol_responses, &protocol_messages,
    &protocol_gemini,      &protocol_mistral,   &protocol_bedrock,
};

const struct protocol *protocol_find(const char *api)
{
    for (size_t i = 0; i < COUNT_OF(protocols); i++)
        if (cursor_equals(cursor_of(api), protocols[i]->api))
            return protocols[i];
    return NULL;
}

const struct protocol *protocol_of_endpoint(struct cursor url)
{
    for (size_t i = 0; i < COUNT_OF(protocols); i++)
        if (!protocols[i]->route && cursor_ends_with(url, protocols[i]->endpoint))
            return protocols[i];
    return NULL;
}

const struct provider *provider_find(const char *name)
{
    for (size_t i = 0; i < COUNT_OF(providers); i++)
        if (cursor_equals(cursor_of(name), providers[i].name))
            return &providers[i];
    return NULL;
}

const char *provider_of_route(const char *route)
{
    for (size_t i = 0; i < COUNT_OF(providers); i++)
        if (providers[i].route && cursor_equals(cursor_of(route), providers[i].route))
            return providers[i].name;
    return route;
}

cJSON *provider_routes(void)
{
    cJSON *routes = cJSON_CreateArray();

    for (const struct provider *it = providers; it < providers + COUNT_OF(providers); it++)
        if (!it->is_local)
            cJSON_AddItemToArray(routes, cJSON_CreateString(it->route ? it->route : it->name));
    return routes;
}
