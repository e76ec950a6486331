#include "proxy/inspect/model_review.h"

#include <ctype.h>

#include "lib/base/memory.h"
#include "proxy/inspect/openrouter.h"
#include "proxy/inspect/remote_tools.h"

enum { PORT_HTTPS = 443 };

static const char *const inference_paths[] = {
    "/chat/completions", "/v1/completions",  "/v1/responses",         "/v1/messages",
    "/v1/embeddings",    "/api/chat",        "/api/generate",         "/api/embed",
    "/api/embeddings",   ":generateContent", ":streamGenerateContent"};
/* Beside `model`, Ollama takes a model's name in these. */
static const char *const ollama_model_paths[] = {"/name", "/from", "/source", NULL};

struct reading {
    struct model_review *review;
    const struct model_request *request;
    bool is_router;
    struct json_value provider;
    size_t provider_count;
};

bool model_path_is_known(struct cursor path)
{
    struct text decoded = {0};
    bool is_known = false;

    text_add_from_percent(&decoded, path);
    for (size_t i = 0; i < COUNT_OF(inference_paths); i++)
        is_known |= cursor_ends_with(text_cursor(&decoded), inference_paths[i]);
    text_free(&decoded);
    return is_known;
}

/* The first refusal stands. */
static void refuse(struct reading *reading, enum reason reason, struct cursor subject)
{
    if (reading->review->refusal)
        return;
    reading->review->refusal = reason;
    text_add_bytes(&reading->review->subject, subject);
}

static void note_remote_tool(struct reading *reading, struct cursor subject)
{
    if (!policy_allows_remote_tools(reading->request->policy, reading->request->target))
        refuse(reading, REASON_REMOTE_TOOL, subject);
}

static void note_deepseek(struct reading *reading, struct cursor name)
{
    reading->review->names_deepseek |=
        reading->request->body->size && cursor_contains_any_case(name, "deepseek");
}

/* Ollama trims any white space and folds case. A digest may follow the name. */
static void check_model(struct reading *reading, struct cursor model)
{
    struct text name = {0};
    struct host cloud = host_literal("ollama.com");

    for (size_t i = 0; i < model.size; i++)
        if (isgraph((uint8_t)model.data[i]) && isascii(model.data[i]))
            text_add_bytes(&name, (struct cursor){&(char){(char)tolower(model.data[i])}, 1});
    text_add(&name, "@");
    note_deepseek(reading, text_cursor(&name));
    if (cursor_contains(text_cursor(&name), ":cloud@") || cursor_contains(text_cursor(&name), "-cloud@")) {
        reading->review->uses_cloud = true;
        if (policy_decide(reading->request->policy, &cloud, PORT_HTTPS).verdict != VERDICT_ALLOW)
            refuse(reading, REASON_CLOUD_MODEL, model);
    }
    if (!reading->request->is_local && remote_tools_in_model(text_cursor(&name)))
        note_remote_tool(reading, model);
    text_free(&name);
}

static void read_model(struct reading *reading, const struct json_value *value)
{
    struct text model = {0};

    if (json_add_string(&model, value)) {
        check_model(reading, text_cursor(&model));
        if (!cursor_equals(value->path, "/model"))
            strings_add(&reading->review->other_models, text_string(&model));
    }
    text_free(&model);
}

/* Such as "mcp_servers.url". A URL is never shown, since it may hold anything. */
static void add_field_name(struct text *text, const struct json_value *value)
{
    if (value->parent && value->parent->parent) {
        add_field_name(text, value->parent);
        text_add(text, ".");
    }
    json_unescape(value->name, text);
}

static void note_remote_field(struct reading *reading, const struct json_value *value)
{
    struct text field = {0};

    add_field_name(&field, value);
    if (cursor_ends_with(value->path, "/tools/type")) {
        text_add(&field, " ");
        json_add_string(&field, value);
    }
    note_remote_tool(reading, text_cursor(&field));
    text_free(&field);
}

static void on_value(void *owner, const struct json_value *value)
{
    struct reading *reading = owner;
    struct cursor path = value->path;

    if (cursor_ends_with(path, JSON_ODD_NAME))
        refuse(reading, REASON_UNREADABLE, cursor_of("a field's name is too long, or is not ASCII"));
    if (reading->is_router && openrouter_calls_other_models(value))
        refuse(reading, REASON_UNREADABLE,
               cursor_of(
                   "DeepSeek cannot be excluded from the models that Fusion or a tool of OpenRouter calls"));
    if (cursor_equals(path, "/provider")) {
        reading->provider = *value;
        reading->provider_count++;
    }
    if (cursor_ends_with(path, "/model") || cursor_ends_with(path, "/models")
        || cursor_ends_with(path, "fallbacks") || cursor_is_among(path, ollama_model_paths))
        read_model(reading, value);
    if (!reading->review->refusal && remote_tools_in_value(reading->request->policy, value))
        note_remote_field(reading, value);
}

static bool enters(struct cursor path)
{
    return !remote_tools_ignore(path);
}

static void read_target(struct reading *reading, struct cursor written_path, struct cursor query)
{
    const struct model_request *request = reading->request;
    struct text decoded = {0};

    if (!text_add_from_percent(&decoded, written_path))
        refuse(reading, REASON_UNREADABLE, cursor_of("its path has a broken escape"));

    struct cursor path = text_cursor(&decoded), model = path, before;
    note_deepseek(reading, path); /* Bedrock and Azure have the model's name there */
    if (cursor_take_until(&model, "/models/", &before))
        check_model(reading, model);
    if (!cursor_equals(request->method, "GET") && remote_tools_in_target(path, query))
        note_remote_tool(reading, cursor_of("its path or query"));
    text_free(&decoded);
}

static void read_body(struct reading *reading)
{
    struct cursor body = text_cursor(reading->request->body);

    if (!cursor_starts_with(cursor_trim(body), "{")
        || !json_walk(body, &(struct json_visitor){enters, on_value, reading}))
        refuse(reading, REASON_UNREADABLE,
               cursor_of("its body is not one JSON object, or is nested too deeply, or has too many values"));
}

static void exclude_deepseek(struct reading *reading, struct cursor path)
{
    if (!model_path_is_known(path))
        refuse(reading, REASON_UNREADABLE,
               cursor_of("OpenRouter can be told to exclude DeepSeek only in inference requests"));
    if (reading->review->refusal)
        return;
    if (reading->provider_count > 1
        || !openrouter_exclude_deepseek(reading->request->body, &reading->provider))
        refuse(reading, REASON_UNREADABLE, cursor_of("provider must be one object, with each field once"));
    else
        reading->review->excludes_deepseek = true;
}

void model_review(struct model_review *review, const struct model_request *request)
{
    struct reading reading = {review, request, openrouter_is_at(&request->target->host)};
    struct cursor query = request->resource, path = {0};
    bool is_upload = cursor_starts_with(text_cursor(request->body), "--");

    cursor_take_item(&query, '?', &path);
    read_target(&reading, path, query);
    if (reading.is_router && (request->is_websocket || is_upload))
        refuse(&reading, REASON_UNREADABLE, cursor_of("DeepSeek can be excluded only in JSON"));
    if (request->is_websocket || is_upload)
        note_remote_tool(
            &reading,
            cursor_of(is_upload ? "an upload, which is not read" : "a WebSocket, which is not read"));
    if (request->body->size && !is_upload)
        read_body(&reading);
    if (reading.is_router && request->body->size)
        exclude_deepseek(&reading, path);
}

void model_review_free(struct model_review *review)
{
    text_free(&review->subject);
    strings_free(&review->other_models);
}
