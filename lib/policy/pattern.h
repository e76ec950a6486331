/* The part of a rule that says which hosts and ports it is about. */
#pragma once

#include "lib/policy/host.h"

enum { PATTERN_TEXT_SIZE = ENDPOINT_TEXT_SIZE + 2 };

enum reach {
    REACH_HOST,       /* example.com */
    REACH_DOMAIN,     /* .example.com */
    REACH_SUBDOMAINS, /* *.example.com */
    REACH_ALL,        /* "*", whose host has an empty name */
};

struct pattern {
    enum reach reach;
    struct host host;
    uint16_t port; /* 0 where it names none */
};

/* Any of the four forms, with or without a port; or an http(s) URL with no path. */
MUST_CHECK bool pattern_parse(struct cursor text, struct pattern *pattern, struct error *error);
/* The canonical spelling. Returns `text`. */
const char *pattern_format(const struct pattern *pattern, char text[PATTERN_TEXT_SIZE]);
/* The rule to suggest for a refused endpoint: its host, with the port unless that is 80 or 443. A name with
 * no dot gets one at its end, or `allow` would take a host called "github" for the preset. Returns `text`. */
const char *pattern_suggest(const struct endpoint *endpoint, char text[PATTERN_TEXT_SIZE]);
/* Whether the host is within its reach, and the port is the one that it names, if any. A `port` of 0 is any.
 */
bool pattern_matches(const struct pattern *pattern, const struct host *host, uint16_t port);
