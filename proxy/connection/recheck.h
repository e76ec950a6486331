/* Holds open connections to new rules. Those that the proxy reads are judged at once. Relayed ones, of which
 * there may be thousands, are judged a few in each turn of the loop, so that live streams go on meanwhile. */
#pragma once

#include "proxy/connection/connection.h"

struct recheck *recheck_create(struct server *server);
void recheck_free(struct recheck *recheck);

/* Starts afresh if one is under way. */
void recheck_start(struct recheck *recheck);
/* Call it before a connection leaves the server's list. */
void recheck_pass_over(struct recheck *recheck, const struct connection *connection);
