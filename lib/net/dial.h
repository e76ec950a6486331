/* Connects to the first of several addresses that answers, starting the next whenever one is slow (RFC 8305).
 */
#pragma once

#include <event2/event.h>

#include "lib/policy/address.h"

enum { ADDRESS_LIMIT = 16 };

struct address_list {
    struct address items[ADDRESS_LIMIT];
    size_t count;
};

struct dial;

/* Brings the socket and its address, or -1 and an errno. Never called from inside dial_start(). */
typedef void dial_callback(void *owner, int fd, const struct address *address, int cause);

/* It has no time limit of its own. The owner frees it, in the callback or before. */
struct dial *dial_start(struct event_base *loop, const struct address_list *addresses, uint16_t port,
                        dial_callback *on_done, void *owner);
/* NULL is fine. */
void dial_free(struct dial *dial);
