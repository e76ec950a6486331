/* Tells dsh while something in the box waits for the user's answer, so that it can stop its tools' clocks. It
 * asks with
 *
 *   CONNECT waits.dsh-airlock.invalid:1 HTTP/1.1
 *
 * and gets 200, then "1" whenever a wait begins and "0" when the last has ended. It learns nothing else. */
#pragma once

#include "lib/net/stream.h"
#include "lib/wire/http_head.h"

struct waits *waits_create(void);
void waits_free(struct waits *waits);

/* Takes the client if that is its request, and no other is listening. */
bool waits_claim(struct waits *waits, const struct http_head *request, struct stream *client);
void waits_begin(struct waits *waits);
void waits_end(struct waits *waits);
