/* Catches the connections of programs in a Linux box that ignore the proxy variables. Each name that the box
 * looks up is lent a made-up address, and the proxy listens there on ports 80 and 443, where the client names
 * its host, and on each other port that the rules allow for that name. It also listens where a rule allows an
 * address. */
#pragma once

#include "proxy/capture/netns_client.h"
#include "proxy/session/session.h"

struct capture;

struct capture *capture_create(struct server *server, struct provenance from);
/* Opens the listeners that the rules now call for. The helper must outlive the capture. */
void capture_follow_rules(struct capture *capture, struct netns_helper *helper);
/* Takes over a listener whose clients all mean one host. Fails on a bad HOST:PORT. */
bool capture_forward(struct capture *capture, int fd, struct cursor target);
/* Only once the loop has stopped. */
void capture_free(struct capture *capture);

struct address capture_lend(struct capture *capture, const char *name);
/* The name that this address was last lent to, or NULL. */
const char *capture_name(const struct capture *capture, const struct address *address);
bool capture_listens(const struct capture *capture, const struct address *address, uint16_t port);
