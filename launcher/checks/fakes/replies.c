#include "launcher/checks/fakes/replies.h"

#include <string.h>

#include "lib/base/embedded.h"
#include "lib/base/json.h"
#include "lib/base/memory.h"

#define EVENTS "text/event-stream"
#define JSON "application/json"

/* The replies are files in assets/fakes/. A model has two: one that says a text, and one that calls a tool.
 */
static const struct route {
    const char *method, *path_end, *type, *reply, *tool_call;
} routes[] = {
    {"POST", "/chat/completions", EVENTS, "openai-text.txt", "openai-call.txt"},
    {"POST", "/v1/messages", EVENTS, "anthropic-text.txt", "anthropic-call.txt"},
    {"GET", "/res/v1/web/search", JSON, "brave.json"},
    {"POST", "/search", JSON, "tavily.json"},
    {"GET", "/search", JSON, "searxng.json"},
    {"GET", "/page", "text/html; charset=utf-8", "page.html"},
};

/* What the messages of a request hold, in either style. */
struct conversation {
    cJSON *script;
    int result_count;
    struct text reply;
};

static void read_text(struct conversation *conversation, const char *text, bool is_result)
{
    const char *script = strstr(text, FAKE_SCRIPT);

    if (is_result)
        text_printf(&conversation->reply, "\n%s", text);
    else if (script && !conversation->script)
        conversation->script = cJSON_Parse(script + strlen(FAKE_SCRIPT));
}

/* Takes a string, a message, a block of content, or a list of those. */
static void read_content(struct conversation *conversation, const cJSON *content, bool is_result)
{
    const cJSON *item;

    if (cJSON_IsString(content)) {
        read_text(conversation, content->valuestring, is_result);
    } else if (cJSON_IsArray(content)) {
        cJSON_ArrayForEach (item, content)
            read_content(conversation, item, is_result);
    } else if (cJSON_IsObject(content)) {
        bool starts_result = json_member(content, "tool_call_id") || json_member(content, "tool_use_id");

        conversation->result_count += starts_result;
        read_content(conversation, json_member(content, "content"), is_result || starts_result);
        read_content(conversation, json_member(content, "text"), is_result);
    }
}

/* Puts the next of `values`, as a JSON string, in the place of each $. */
static void add_asset(struct text *content, const char *name, const char *const *values, size_t count)
{
    char *path = format_string("launcher/checks/fakes/assets/%s", name);
    struct cursor rest = cursor_of(embedded_find(path)), part;

    for (size_t i = 0; i < count && cursor_take_until(&rest, "$", &part); i++) {
        text_add_bytes(content, part);
        text_add_json(content, cursor_of(values[i]));
    }
    text_add_bytes(content, rest);
    free(path);
}

static void add_model_reply(struct text *content, const struct route *route, struct cursor body)
{
    cJSON *request = json_parse(body, NULL);
    struct conversation conversation = {0};

    text_add(&conversation.reply, FAKE_GREETING);
    /* dsh also asks for a title, with the task and no tools. */
    if (json_member(request, "tools"))
        read_content(&conversation, json_member(request, "messages"), false);

    const cJSON *call = cJSON_GetArrayItem(conversation.script, conversation.result_count);
    if (call) {
        char *id = format_string("call_%d", conversation.result_count);
        char *arguments = cJSON_PrintUnformatted(json_member(call, "arguments"));

        add_asset(content, route->tool_call, (const char *[]){id, json_string(call, "name"), arguments}, 3);
        free(arguments);
        free(id);
    } else {
        add_asset(content, route->reply, (const char *[]){text_string(&conversation.reply)}, 1);
    }
    text_add(content, "\n"); /* ends the last event */
    text_free(&conversation.reply);
    cJSON_Delete(conversation.script);
    cJSON_Delete(request);
}

void fake_reply(const struct http_head *request, struct cursor body, struct text *response)
{
    struct cursor target = request->target, path = {0};
    const struct route *route = NULL;
    struct text content = {0};

    cursor_take_item(&target, '?', &path);
    for (size_t i = 0; i < COUNT_OF(routes) && !route; i++)
        if (cursor_equals(request->method, routes[i].method) && cursor_ends_with(path, routes[i].path_end))
            route = &routes[i];
    if (route && route->tool_call)
        add_model_reply(&content, route, body);
    else if (route)
        add_asset(&content, route->reply, NULL, 0);
    text_printf(response,
                "HTTP/1.1 %s\r\nContent-Type: %s\r\nContent-Length: %zu\r\nConnection: close\r\n\r\n%s",
                route ? "200 OK" : "404 Not Found", route ? route->type : "text/plain", content.size,
                text_string(&content));
    text_free(&content);
}
