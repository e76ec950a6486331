#include "proxy/session/search_results.h"

#include "lib/base/json.h"
#include "lib/base/memory.h"
#include "lib/policy/page_url.h"
#include "lib/policy/policy.h"
#include "lib/policy/query_echo.h"

static struct url parts_of(const char *resolved)
{
    struct url url = {0};

    BEST_EFFORT(url_parse(cursor_of(resolved), &url, NULL));
    return url;
}

static void set_listed(struct search_results *results, struct search_result *result, bool is_listed)
{
    struct url url = parts_of(result->url);
    char name[ENDPOINT_TEXT_SIZE];
    struct cursor endpoint = cursor_of(endpoint_format(&url.endpoint, name));
    void **count = table_place(&results->count_by_endpoint, endpoint);
    struct text key = {0};

    if (!*count)
        *count = allocate(sizeof(size_t));
    page_url_add_key(&key, url.is_https, &url.endpoint, url.rest);
    if (is_listed) {
        table_put(&results->by_key, text_cursor(&key), result);
        ++*(size_t *)*count;
    } else {
        table_remove(&results->by_key, text_cursor(&key));
        if (--*(size_t *)*count == 0)
            free(table_remove(&results->count_by_endpoint, endpoint));
    }
    text_free(&key);
}

/* A redirect is good for the one fetch that follows it, so a site cannot make itself more pages to choose
 * from. Being found again gains a page nothing. */
static bool keep(struct search_results *results, const char *resolved, unsigned redirects)
{
    struct url url = parts_of(resolved);
    struct search_result *known = search_results_find(results, url.is_https, &url.endpoint, url.rest);

    if (!endpoint_is_ordinary_site(&url.endpoint))
        return false;
    if (known && redirects && !known->fetches_left) {
        *known = (struct search_result){known->url, redirects, 1};
    } else if (known && redirects && known->redirects) {
        known->fetches_left++;
        known->redirects = redirects > known->redirects ? redirects : known->redirects;
    }
    if (known)
        return true;
    if (!results->ring)
        results->ring = allocate(SEARCH_RESULT_LIMIT * sizeof *results->ring);

    struct search_result *slot = &results->ring[results->added++ % SEARCH_RESULT_LIMIT];
    if (slot->url)
        set_listed(results, slot, false);
    replace_string(&slot->url, copy_string(resolved));
    slot->redirects = redirects;
    slot->fetches_left = redirects ? 1 : FETCHES_OF_RESULT_LIMIT;
    set_listed(results, slot, true);
    return true;
}

static bool is_echo(const char *resolved, const struct strings *query)
{
    struct url url = parts_of(resolved);

    for (size_t i = 0; i < query->count; i++)
        if (url_echoes_query(&url, cursor_of(query->items[i])))
            return true;
    return false;
}

void search_results_learn(struct search_results *results, struct cursor reply, const struct strings *query)
{
    cJSON *root = json_parse(reply, NULL);
    const cJSON *web = json_member(root, "web"), *item;
    size_t count = 0;

    cJSON_ArrayForEach (item, json_member(web ? web : root, "results")) {
        if (++count > RESULTS_OF_REPLY_LIMIT)
            break;

        char *resolved = page_url_resolve(NULL, cursor_of(json_string(item, "url")));
        if (resolved && !is_echo(resolved, query))
            keep(results, resolved, 0);
        free(resolved);
    }
    cJSON_Delete(root);
}

char *search_results_follow(struct search_results *results, const struct search_result *from,
                            struct cursor location)
{
    char *resolved = from->redirects < REDIRECT_LIMIT ? page_url_resolve(from->url, location) : NULL;

    if (resolved && !keep(results, resolved, from->redirects + 1))
        replace_string(&resolved, NULL);
    return resolved;
}

bool search_results_are_on(const struct search_results *results, const struct endpoint *endpoint)
{
    char name[ENDPOINT_TEXT_SIZE];

    return table_get(&results->count_by_endpoint, cursor_of(endpoint_format(endpoint, name)));
}

struct search_result *search_results_find(const struct search_results *results, bool is_https,
                                          const struct endpoint *endpoint, struct cursor resource)
{
    struct text key = {0};

    page_url_add_key(&key, is_https, endpoint, resource);

    struct search_result *result = table_get(&results->by_key, text_cursor(&key));
    text_free(&key);
    return result;
}

bool search_results_spend(struct search_results *results, struct search_result *page)
{
    if (!page->fetches_left || results->fetches == FETCHES_OF_RUN_LIMIT)
        return false;
    page->fetches_left--;
    results->fetches++;
    return true;
}

void search_results_free(struct search_results *results)
{
    for (size_t i = 0; results->ring && i < SEARCH_RESULT_LIMIT; i++)
        free(results->ring[i].url);
    free(results->ring);
    table_free(&results->by_key, NULL);
    table_free(&results->count_by_endpoint, free);
}
