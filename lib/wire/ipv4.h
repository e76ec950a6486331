/* The header of an IPv4 packet, RFC 791 section 3.1. */
#pragma once

#include "lib/policy/address.h"

/* Takes the header with its options, and gives the destination. */
bool ipv4_take_header(struct cursor *packet, struct address *address);
