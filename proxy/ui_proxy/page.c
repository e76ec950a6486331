#include "proxy/ui_proxy/page.h"

#include "lib/base/embedded.h"
#include "lib/base/memory.h"
#include "lib/base/random.h"
#include "lib/base/template.h"
#include "proxy/ui_proxy/response_headers.h"

/* {{NAME}} stands for a value, as text, or else for the asset of that name. */
static void fill(struct text *body, struct cursor name, const void *owner)
{
    const struct page *page = owner;
    const char *const values[][2] = {
        {"title", page->title},           {"note", page->note},
        {"dsh_origin", page->dsh_origin}, {"dsh_url", page->dsh_url},
        {"bar_url", page->bar_url},       {"nonce", page->nonce},
        {"sandbox", FRAME_SANDBOX},       {"browser_check_url", page->browser_check_url},
    };
    char *asset = format_string("proxy/ui_proxy/assets/%.*s", CURSOR_FORMAT(name));

    text_add_bytes(body, cursor_of(embedded_find(asset)));
    for (size_t i = 0; i < COUNT_OF(values); i++)
        if (cursor_equals(name, values[i][0]))
            text_add_markup(body, cursor_of(values[i][1]));
    free(asset);
}

/* A frame can be sent only where its parent's frame-src allows, whoever sends it. */
void page_render(const struct page *page, struct text *body, struct text *headers)
{
    char *nonce = random_token();
    struct page filled = *page;

    filled.nonce = nonce;
    template_expand(body, embedded_find("proxy/ui_proxy/assets/page.html"), fill, &filled);
    text_printf(headers,
                "Content-Security-Policy: default-src 'none'; script-src 'nonce-%s'; style-src 'nonce-%s'; "
                "img-src data:; frame-src %s %s; frame-ancestors 'none'; base-uri 'none'; "
                "form-action 'none'\r\n"
                "Cross-Origin-Opener-Policy: same-origin\r\n"
                "X-DNS-Prefetch-Control: off\r\n",
                nonce, nonce, page->dsh_origin, page->bar_origin ? page->bar_origin : "");
    free(nonce);
}

void page_free(struct page *page)
{
    free(page->title);
    free(page->note);
    free(page->dsh_origin);
    free(page->dsh_url);
    free(page->browser_check_url);
    free(page->bar_origin);
    free(page->bar_url);
}
