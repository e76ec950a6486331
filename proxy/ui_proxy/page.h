/* Our page around dsh's UI: assets/page.html, with its style and script inside it. */
#pragma once

#include "lib/base/text.h"

struct page {
    char *title, *note;
    char *dsh_origin, *dsh_url, *browser_check_url;
    char *bar_origin, *bar_url; /* NULL without a bar */
    const char *nonce;          /* page_render() sets it */
};

/* Adds the document, and the header lines that must go with it. */
void page_render(const struct page *page, struct text *body, struct text *headers);
void page_free(struct page *page);
