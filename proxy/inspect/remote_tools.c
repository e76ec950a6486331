/* Each value is judged by its path and itself alone, so neither the order of members nor a repeated one
 * matters. */
#include "proxy/inspect/remote_tools.h"

#include <ctype.h>
#include <string.h>

#include "lib/policy/url.h"

/* Each list ends with NULL. In those of paths, an entry is a path's ending. */
/* clang-format off */
static const char *const own_members[] = {
    /* The parts of a tool that the client runs. */
    "/tools/function", "/tools/custom", "/tools/functiondeclarations", "/tools/toolspec", "/tools/computeruse",
    "/tools/parameters", "/tools/inputschema", "/tools/outputschema", "/tools/inputexamples", "/tools/format",
    "/tools/cachecontrol", "/tools/cachepoint", "/functions/parameters",
    /* The settings of an MCP server, whose URL is judged. */
    "/tools/headers", "/tools/allowedtools", "/tools/requireapproval", "/tools/defaultconfig", "/tools/configs",
    /* Arguments and results. */
    "/content/input", "/toolcalls/function", "/input/arguments", "/input/action", "/functioncall/args",
    "/functionresponse/response", "/tooluse/input", "/toolresult/content/json",
    /* Schemas, and the sources of earlier replies. */
    "/responseformat/jsonschema", "/responseformat/schema", "/format/schema", "/outputformat/schema",
    "/generationconfig/responseschema", "/generationconfig/responsejsonschema",
    "/content/citations", "/content/annotations", "/messages/annotations", NULL};
static const char *const own_top_members[] = {"/metadata", "/format", "/logitbias", NULL};

/* Whatever their value, unless it is null or false. */
static const char *const hosted_features[] = {
    "/container", "/websearchoptions", "/searchparameters", "/searchsettings", "/compoundcustom", "/enablesearch",
    "/plugins", "/integrations", "/connectorid", "/tunnelid", "/remotehost", NULL};
/* Beginnings of the types of tools that the client runs, and of MCP servers. All other types are hosted. */
static const char *const own_tool_types[] = {
    "function", "custom", "namespace", "tool_search", "bash_", "text_editor_", "memory_", "computer", "apply_patch",
    "local_shell", "mcp", NULL};
/* These hold a URL, or else the data itself. */
static const char *const url_members[] = {
    "url", "urls", "uri", "uris", "/filedata", "/image", "/images", "/video", "/audio", "/inputaudio",
    "/inputaudio/data", "/apibase", NULL};

static const char *const searching_models[] = {
    ":online", "groq/compound", "compound-beta", "compound-mini", "-search-preview", "-search-api",
    "deep-research", "perplexity/", NULL};
/* Ollama's. A model's name can hold a registry's host, and a copy can be of a cloud model. */
static const char *const fetching_paths[] = {"/pull", "/push", "/create", "/copy", "/web_search", "/web_fetch", NULL};
/* clang-format on */

bool remote_tools_ignore(struct cursor path)
{
    return cursor_matches_any(path, cursor_ends_with, own_members)
        || cursor_matches_any(path, cursor_equals, own_top_members);
}

static bool is_base64_byte(uint8_t byte)
{
    return isalnum(byte) || (byte && strchr("+/=-_\r\n", byte));
}

/* The provider's request does not pass through us, so it may go only where we would not have to read it: to
 * fetch what the box could fetch, or to call a host that has no request rules. */
static bool is_allowed_url(const struct policy *policy, struct cursor text, bool is_called)
{
    struct cursor path = cursor_of("/");
    enum reason reason;
    struct url url;

    /* Some parsers do not end a host's name at ? or #. */
    if (!url_parse(text, &url, NULL) || (url.rest.size && !cursor_starts_with(url.rest, "/"))
        || policy_decide(policy, &url.endpoint.host, url.endpoint.port).verdict != VERDICT_ALLOW)
        return false;
    cursor_take_item(&url.rest, '?', &path);

    const struct binding *binding = policy_binding(policy, &url.endpoint.host, url.endpoint.port);
    return !binding || (!is_called && binding_allows(binding, cursor_of("GET"), path, &reason));
}

static bool is_remote_url(const struct policy *policy, const struct json_value *value)
{
    bool is_called = cursor_ends_with(value->path, "/serverurl")
        || cursor_contains(value->path, "/mcpservers") || cursor_contains(value->path, "/webhook");
    struct text url = {0};

    if (cursor_starts_with(value->text, "\"data:")) /* spares the copy of an image */
        return false;
    json_add_string(&url, value);

    struct cursor text = text_cursor(&url);
    bool is_inline =
        cursor_skip_any_case(&text, "data:") || (!is_called && cursor_is_all(text, is_base64_byte));
    bool is_remote = !is_inline && !is_allowed_url(policy, text, is_called);
    text_free(&url);
    return is_remote;
}

static bool is_hosted_type(const struct json_value *value)
{
    struct text type = {0};

    json_add_string(&type, value);

    bool is_hosted = !cursor_matches_any(text_cursor(&type), cursor_starts_with, own_tool_types);
    text_free(&type);
    return is_hosted;
}

/* Gemini's tools have no type: each kind is a member that holds an object, such as googleSearch. */
static bool is_kind_of_tool(struct cursor path)
{
    while (path.size && path.data[--path.size] != '/')
        continue;
    return cursor_ends_with(path, "/tools");
}

bool remote_tools_in_value(const struct policy *policy, const struct json_value *value)
{
    struct cursor path = value->path;

    /* A list's items have been judged. */
    if (cursor_starts_with(value->text, "[") || cursor_equals(value->text, "null")
        || cursor_equals(value->text, "false"))
        return false;
    if (cursor_matches_any(path, cursor_ends_with, hosted_features))
        return true;
    if (cursor_ends_with(path, "/tools/type"))
        return is_hosted_type(value);
    if (cursor_starts_with(value->text, "{"))
        return is_kind_of_tool(path) && !cursor_ends_with(path, "/tools")
            && !cursor_ends_with(path, "/mcpservers");
    return cursor_ends_with(path, "/tools")
        || (cursor_matches_any(path, cursor_ends_with, url_members) && is_remote_url(policy, value));
}

bool remote_tools_in_model(struct cursor model)
{
    return cursor_matches_any(model, cursor_contains, searching_models) || cursor_starts_with(model, "sonar");
}

/* Google's servers read ?a.b=c as a field of the body. */
static bool sets_field(struct cursor query)
{
    struct cursor parameter, name;
    struct text decoded = {0};
    bool sets = false;

    while (!sets && cursor_take_item(&query, '&', &parameter))
        sets = cursor_take_item(&parameter, '=', &name)
            && (!text_add_from_percent(&decoded, name) || cursor_contains(text_cursor(&decoded), "."));
    text_free(&decoded);
    return sets;
}

bool remote_tools_in_target(struct cursor path, struct cursor query)
{
    return (cursor_contains(path, "/api/") && cursor_matches_any(path, cursor_contains, fetching_paths))
        || sets_field(query);
}
