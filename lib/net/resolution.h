#pragma once

#include "lib/base/string_list.h"
#include "lib/net/dial.h"

/* What a name stands for. */
struct resolution {
    struct address_list addresses;
    struct strings aliases; /* every name that a CNAME led to */
    unsigned lifetime_seconds;
    const char *failure; /* static; NULL where there is an address */
};

/* Called once, on the event loop or from inside the call that asked. It takes over the aliases. */
typedef void resolution_callback(void *owner, struct resolution *resolution);

/* Keeps room for both families, so that a long list of one cannot crowd the other out. */
static inline void resolution_add(struct resolution *resolution, const struct sockaddr *found)
{
    struct address_list *list = &resolution->addresses;
    struct address address;
    size_t of_family = 0;

    if (!address_from_socket(found, &address, NULL))
        return;
    for (size_t i = 0; i < list->count; i++)
        of_family += address_is_ipv4(&list->items[i]) == address_is_ipv4(&address);
    if (of_family < ADDRESS_LIMIT / 2)
        list->items[list->count++] = address;
}
