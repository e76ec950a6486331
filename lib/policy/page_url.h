/* The URL of a page, in the form in which the proxy itself asks for it. Pure. */
#pragma once

#include "lib/base/text.h"
#include "lib/policy/url.h"

enum { PAGE_URL_LIMIT = 2048 };

/* RFC 3986 section 5.2. Returns an allocated URL with a canonical host, a path, no dot segment and no
 * fragment, in which all that cannot stand in a request is escaped. `base` is such a URL, or NULL where only
 * a whole one will do. NULL for what is not http or https, has a user name, or is over the limit. */
char *page_url_resolve(const char *base, struct cursor reference);
/* Adds what is the same for each way in which a client may escape that URL. */
void page_url_add_key(struct text *key, bool is_https, const struct endpoint *endpoint,
                      struct cursor resource);
/* Undoes each whole %XX, and leaves any other % as it is. */
void page_url_add_unescaped(struct text *text, struct cursor escaped);
