#include "launcher/dsh/search.h"

#include "launcher/dsh/service.h"
#include "lib/base/memory.h"

/* The first is the default. */
static const struct search_service services[] = {
    {"brave", "https://api.search.brave.com", "/res/v1/web/search", "BRAVE_SEARCH_API_KEY",
     "X-Subscription-Token"},
    {"tavily", "https://api.tavily.com", "/search", "TAVILY_API_KEY"},
    {"searxng", NULL, "/search"},
    {"off"},
};

bool search_parse(struct search *search, const char *name, const char *url, struct error *error)
{
    *search = (struct search){.service = name ? NULL : services};
    for (size_t i = 0; i < COUNT_OF(services); i++)
        if (cursor_equals_any_case(cursor_of(name), services[i].name))
            search->service = &services[i];

    const struct search_service *service = search->service;
    if (!service)
        return fail(error, "\"%s\" is not a search service; choose brave, tavily, searxng URL or off", name);
    if (!service->path)
        return !url || fail(error, "--search off takes no URL");
    if (!url && !service->url)
        return fail(error, "say where your server is: --search %s http://localhost:8888", service->name);
    if (url && !(search->url = service_url_parse(url, service->path, error)))
        return fail_within(error, "--search %s", service->name);
    search->endpoint = format_string("%s%s", url ? search->url : service->url, service->path);
    return true;
}

void search_free(struct search *search)
{
    free(search->url);
    free(search->endpoint);
    *search = (struct search){0};
}

void search_add_rules(const struct search *search, cJSON *rules)
{
    const struct search_service *service = search->service;

    if (search->url) {
        cJSON *rule =
            service_add_rule(rules, search->url, (const char *[]){service->path, NULL}, service->key);

        if (service->header)
            cJSON_AddStringToObject(rule, "header", service->header);
    } else if (service->url) {
        service_add_preset(rules, service->name);
    }
}

cJSON *search_plugin_config(const struct search *search)
{
    const struct search_service *service = search->service;
    cJSON *config = cJSON_CreateObject();

    cJSON_AddStringToObject(config, "service", service->name);
    if (search->endpoint)
        cJSON_AddStringToObject(config, "endpoint", search->endpoint);
    if (service->key)
        cJSON_AddStringToObject(config, "keyName", service->key);
    return config;
}
