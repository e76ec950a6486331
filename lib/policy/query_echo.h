/* A search service may build a result's URL from the query, which the agent wrote. Such a URL is not the
 * service's own. Pure. */
#pragma once

#include "lib/policy/url.h"

/* `query` is one value of the search request, not escaped. Case, punctuation and escapes are ignored.
 * docs/search.md lists the signs. */
bool url_echoes_query(const struct url *url, struct cursor query);
