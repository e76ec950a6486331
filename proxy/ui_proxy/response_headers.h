/* The box writes dsh's pages, and a browser outside the box acts on them. So the headers that the browser
 * gets are ours. Pure. */
#pragma once

#include "lib/wire/http_head.h"

/* What the frame may do. Not listed: popups, forms, downloads, dialogs, and navigating our page. */
#define FRAME_SANDBOX "allow-scripts allow-same-origin"

/* The Content-Security-Policy of a UI at `origin` that only `page_origin` may frame. Allocated. */
char *response_headers_policy(const char *origin, const char *page_origin);

/* Keeps of dsh's headers only those that frame the message, and adds ours. `policy` must outlive the head. */
void response_headers_apply(struct http_head *response, const char *policy);
