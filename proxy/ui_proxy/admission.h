/* Whom the UI proxy lets in. Pure. */
#pragma once

#include "lib/wire/http_head.h"

/* One of the UI proxy's two ports. */
struct origin_port {
    char *origin; /* http://127.0.0.1:PORT */
    char *token;
    char *ticket; /* for our page: good for the token once; NULL when spent */
    char *cookie; /* for dsh: NAME=VALUE, which its token earns */
};

/* Where the frame trades its token for the cookie. */
#define ADMISSION_ENTRY_PATH "/.airlock/enter"
/* Where our page learns whether the browser obeys a Connection-Allowlist. */
#define ADMISSION_BROWSER_CHECK_PATH "/.airlock/browser-check"

enum admission {
    REFUSE_NOT_SIGNED_IN,
    REFUSE_HOST,
    REFUSE_ORIGIN,
    REFUSE_OUTSIDE_FRAME,
    REFUSE_TARGET,
    ADMIT_TO_PAGE,
    ADMIT_BY_TICKET,
    ADMIT_TO_BROWSER_CHECK,
    ADMIT_TO_COOKIE,
    ADMIT_TO_DSH,
};

enum admission admission_to_page(const struct origin_port *origin_port, const struct http_head *request);
enum admission admission_to_dsh(const struct origin_port *origin_port, const struct http_head *request);
