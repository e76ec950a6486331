/* On a host with a key: puts the real key where the client put its placeholder, and objects to every other
 * credential, with which the workspace could be sent to somebody else's account. */
#pragma once

#include "proxy/inspect/inspection.h"

enum { CREDENTIAL_HEADER_LIMIT = 3 };

/* The zero value is empty. A key is read from the store for one request, and wiped after it. */
struct credentials {
    const char *name;
    char *placeholder;
    struct text key;
    struct text values[CREDENTIAL_HEADER_LIMIT];
    /* Each has one spare, for a company proxy. */
    struct added_header headers[CREDENTIAL_HEADER_LIMIT + 1]; /* that hold the key */
    size_t header_count;
    struct cursor secrets[2 + 1]; /* the key, and its Basic form */
    size_t secret_count;
};

/* Whether a header or parameter of this name holds a credential. */
bool credentials_are_named_by(struct cursor name);

struct objection credentials_swap(struct credentials *credentials, const struct session *session,
                                  const struct binding *binding, struct http_head *request,
                                  struct cursor resource);
/* Adds a company proxy's Proxy-Authorization. It is a secret too, as error pages quote the request. */
void credentials_add_for_proxy(struct credentials *credentials, struct cursor value);
void credentials_wipe(struct credentials *credentials);
