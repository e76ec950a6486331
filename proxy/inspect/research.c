#include "proxy/inspect/research.h"

#include "lib/base/json.h"
#include "lib/base/memory.h"
#include "lib/policy/page_url.h"
#include "lib/wire/http_body.h"
#include "proxy/inspect/inspection.h"

struct research {
    struct search_results *results;

    struct search_result page; /* a copy; its URL is NULL in a search */
    char *location;

    struct text parameters, body, reply;
    bool wants_reply;
};

static const struct added_header page_headers[] = {
#define FIXED(value)                                                                                         \
    {                                                                                                        \
        value, sizeof(value) - 1                                                                             \
    }
    {"User-Agent", FIXED("Mozilla/5.0 (compatible; dsh-airlock)")},
    {"Accept", FIXED("text/html, application/xhtml+xml, text/*;q=0.9, application/json;q=0.8, */*;q=0.1")},
    {"Accept-Encoding", FIXED("gzip")},
};

static struct research *begin(const struct session *session)
{
    struct research *research = allocate(sizeof *research);

    research->results = &session->server->search_results;
    return research;
}

struct research *research_begin_search(const struct session *session, struct http_head *request,
                                       struct cursor resource)
{
    struct url service;
    struct cursor path;

    if (session->from.source != SOURCE_DSH
        || !url_parse(cursor_of(session->server->settings.search), &service, NULL)
        || !session_is_to(session, &service.endpoint.host) || session->target.port != service.endpoint.port
        || !cursors_equal(inspection_path_of(resource), service.rest))
        return NULL;

    struct research *research = begin(session);
    if (cursor_take_until(&resource, "?", &path))
        text_add_bytes(&research->parameters, resource);
    /* We cannot read a compressed reply. SearXNG's limiter wants this or gzip, and servers offer only gzip.
     */
    http_head_set(request, "Accept-Encoding", cursor_of("deflate"));
    return research;
}

struct research *research_begin_fetch(struct session *session, struct http_head *request, bool is_https,
                                      struct cursor *resource)
{
    struct search_results *results = &session->server->search_results;
    struct search_result *page = search_results_find(results, is_https, &session->target, *resource);
    struct http_body body;
    struct url url = {0};

    if (!page || !cursor_equals(request->method, "GET") || !http_body_of_request(request, &body, NULL)
        || !http_body_has_ended(&body))
        return NULL;
    /* A request comes here again after each wait for its host. */
    if (!session->has_spent_fetch && !search_results_spend(results, page))
        return NULL;
    session->has_spent_fetch = true;

    struct research *research = begin(session);
    research->page = (struct search_result){copy_string(page->url), page->redirects};
    BEST_EFFORT(url_parse(cursor_of(research->page.url), &url, NULL));
    *resource = url.rest;
    *request = (struct http_head){.size = request->size, .method = request->method, .target = url.rest};
    http_head_set(request, "Host", url.authority);
    for (size_t i = 0; i < COUNT_OF(page_headers); i++)
        http_head_set(request, page_headers[i].name, page_headers[i].value);
    return research;
}

void research_read_request(struct research *research, struct cursor content)
{
    if (research && research->body.size <= SEARCH_REQUEST_LIMIT)
        text_add_bytes(&research->body, content);
}

/* Those that a client follows at once. Any other would leave a page for the agent to fetch when it likes. */
static bool is_redirect(unsigned status)
{
    return (status >= 301 && status <= 303) || status == 307 || status == 308;
}

void research_read_response(struct research *research, struct http_head *response)
{
    const struct cursor *location = research ? http_head_find(response, "location") : NULL;

    if (research && !research->page.url) {
        research->wants_reply = response->status == 200;
    } else if (location && is_redirect(response->status)) {
        replace_string(&research->location,
                       search_results_follow(research->results, &research->page, *location));
        if (research->location)
            http_head_set(response, "Location", cursor_of(research->location));
    }
}

static void add_strings(struct strings *values, const cJSON *json)
{
    const cJSON *member;

    if (cJSON_GetStringValue(json))
        strings_add(values, cJSON_GetStringValue(json));
    cJSON_ArrayForEach (member, json)
        add_strings(values, member);
}

/* All that the agent may have written. Fails where we cannot tell what that is. */
static bool list_values(const struct research *research, struct strings *values)
{
    struct cursor rest = text_cursor(&research->parameters), value, name;

    if (rest.size + research->body.size > SEARCH_REQUEST_LIMIT || cursor_contains(rest, "%00"))
        return false;
    while (cursor_take_item(&rest, '&', &value)) {
        struct text plain = {0};

        cursor_take_until(&value, "=", &name);
        page_url_add_unescaped(&plain, value);
        strings_adopt(values, text_release(&plain));
    }

    cJSON *body = json_parse(text_cursor(&research->body), NULL);
    bool is_read = body || !research->body.size;
    add_strings(values, body);
    cJSON_Delete(body);
    return is_read && values->count <= SEARCH_VALUE_LIMIT;
}

void research_read_reply(struct research *research, struct cursor content, bool is_last)
{
    struct strings values = {0};

    if (!research || !research->wants_reply)
        return;
    text_add_bytes(&research->reply, content);
    research->wants_reply = research->reply.size <= SEARCH_REPLY_LIMIT;
    if (is_last && research->wants_reply && list_values(research, &values))
        search_results_learn(research->results, text_cursor(&research->reply), &values);
    if (is_last || !research->wants_reply)
        text_free(&research->reply);
    strings_free(&values);
}

void research_end(struct research *research)
{
    if (!research)
        return;
    free(research->page.url);
    free(research->location);
    text_free(&research->parameters);
    text_free(&research->body);
    text_free(&research->reply);
    free(research);
}
