/* A running proxy, from its start to its end. */
#pragma once

#include "proxy/session/server_state.h"

/* Loads the rules and writes the `start` record. */
struct server *server_open(const struct server_settings *settings, struct error *error);
/* Serves until SIGTERM, SIGINT or server_stop(). SIGHUP reloads, and SIGUSR1 starts the log's next file. */
void server_run(struct server *server);
void server_stop(struct server *server);
/* Ends every connection, and takes no more but for the service with this owner, which may be NULL. */
void server_end_traffic(struct server *server, const void *service);
/* Ends every connection, seals the log, and frees the server whatever the result. */
MUST_CHECK bool server_close(struct server *server, struct error *error);

/* Postponed: there is nothing wrong with the rules, and a later try may work. */
enum adoption { ADOPTION_REFUSED, ADOPTION_POSTPONED, ADOPTION_DONE };

/* Puts new rules in force, and closes the connections that they refuse. Leaves in `*policy`, for the caller
 * to free, whichever rules are not in force. */
enum adoption server_adopt_rules(struct server *server, struct policy **policy, struct error *error);
