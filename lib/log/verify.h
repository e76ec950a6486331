/* Checks one file of a log: its numbering, its chain and its seal. */
#pragma once

#include "certs/signature.h"
#include "lib/log/record.h"

enum integrity { INTEGRITY_BROKEN, INTEGRITY_UNSEALED, INTEGRITY_SEALED };

struct verification {
    enum integrity integrity;
    uint64_t records;                /* lines that are records, good or not */
    uint64_t first_bad;              /* a record's number, or 0 */
    char last_hash[DIGEST_HEX_SIZE]; /* of the last line; through the chain, it stands for them all */
    struct error finding;            /* the result in words */
};

/* Fails only if the file cannot be read. With a NULL `signer` no seal holds. `on_record`, unless NULL, gets
 * every record, also those after a flaw. */
MUST_CHECK bool verify_file(const char *path, struct signer *signer,
                            void (*on_record)(void *, const struct record *), void *owner,
                            struct verification *result, struct error *error);

/* "broken", "unsealed", "sealed" */
const char *integrity_name(enum integrity integrity);
