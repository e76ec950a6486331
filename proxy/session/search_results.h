/* The pages that the search service has named in this run, and those that they redirect to. */
#pragma once

#include "lib/base/string_list.h"
#include "lib/base/table.h"
#include "lib/policy/host.h"

enum { SEARCH_RESULT_LIMIT = 4096, RESULTS_OF_REPLY_LIMIT = 64, REDIRECT_LIMIT = 10 };
/* Which page is fetched, and when, tells its site a little. These bound how often. */
enum { FETCHES_OF_RESULT_LIMIT = 3, FETCHES_OF_RUN_LIMIT = 500 };

struct search_result {
    char *url; /* from page_url_resolve() */
    unsigned redirects, fetches_left;
};

/* The zero value is empty. */
struct search_results {
    struct search_result *ring; /* the oldest makes room for the newest */
    size_t added, fetches;
    struct table by_key, count_by_endpoint;
    bool are_granted; /* by the user, for this run */
};

void search_results_free(struct search_results *results);

/* From the JSON that Brave, Tavily or SearXNG answers. `query` has each value of the request. */
void search_results_learn(struct search_results *results, struct cursor reply, const struct strings *query);
/* Returns the whole URL that `location` stands for, allocated; or NULL where it is not kept. */
char *search_results_follow(struct search_results *results, const struct search_result *from,
                            struct cursor location);

bool search_results_are_on(const struct search_results *results, const struct endpoint *endpoint);
/* However the resource is escaped. NULL if it is none of them. Valid until more are learned. */
struct search_result *search_results_find(const struct search_results *results, bool is_https,
                                          const struct endpoint *endpoint, struct cursor resource);
/* Counts one fetch of the page. False if none is left. */
bool search_results_spend(struct search_results *results, struct search_result *page);
