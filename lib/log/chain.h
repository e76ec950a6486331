/* The files of one run's log: numbers, times and chains each record, and seals each file. */
#pragma once

#include "lib/log/store.h"

/* The `prev` of a run's first record. */
#define CHAIN_ORIGIN "0000000000000000000000000000000000000000000000000000000000000000"
/* In a `stop` record, all that stands before this is signed. */
#define CHAIN_SIGNATURE ",\"signature\":\""

enum { CHAIN_VERSION = 1, CHAIN_FILE_LIMIT = 64 << 20 };

struct chain;

/* Members are JSON, each with a comma before it. `start_members` go into every file's `start`, and stay the
 * caller's, who may change them. */
struct chain *chain_open(const struct places *places, const char *chosen_path,
                         const struct text *start_members, struct error *error);
const char *chain_first_path(const struct chain *chain);
void chain_observe(struct chain *chain, void (*observe)(void *owner, struct cursor line), void *owner);

/* Writes the whole record or none of it. The next one that is written counts those that were not. */
bool chain_append(struct chain *chain, const char *event, struct cursor members);
/* The same in two steps, so that many records share one write. The ticket is never 0. */
uint64_t chain_hold(struct chain *chain, const char *event, struct cursor members);
/* Writes all that is held. False if the ticket's record, or a later one, has been lost. */
bool chain_settle(struct chain *chain, uint64_t ticket);
MUST_CHECK bool chain_rotate(struct chain *chain, struct error *error);
/* Seals the last file, and frees the chain whatever the result. */
MUST_CHECK bool chain_finish(struct chain *chain, struct error *error);
