/* What clients are given in place of real secrets. All of it is derived from one secret of the proxy's: a
 * fresh one for a launcher's run, a stored one for the standalone proxy. Results are allocated. */
#pragma once

#include "certs/authority.h"
#include "lib/base/places.h"
#include "lib/base/text.h"

/* What stands for the named key. */
char *secret_placeholder(const char *secret, const char *key_name);
/* The same for commands, to whom dsh's placeholders are of no use. */
char *secret_command_placeholder(const char *secret, const char *key_name);
/* USER:PASSWORD. */
char *secret_proxy_credential(const char *secret);
/* Adds the credential in a Proxy-Authorization header, which may be NULL. */
bool secret_read_credential(const struct cursor *header, struct text *credential);
/* Whether such a header holds the proxy's. */
bool secret_admits(const char *secret, const struct cursor *header);

/* A random one that is kept in a file, made on first use. */
char *stored_secret(const char *folder, const char *name, struct error *error);
/* The standalone proxy's own, made on first use. */
char *standalone_secret(const struct places *places, struct error *error);
struct authority *standalone_authority(const struct places *places, struct error *error);

/* What stands for a secret of the workspace's: this, the secret's name, a hyphen and the hex digits. The
 * plugin secrets.mjs knows that too. */
#define STAND_IN_PREFIX "airlock-secret-"
enum { STAND_IN_DIGITS = 8 };
