/* ECDSA keys on the curve P-256, and signatures with SHA-256. */
#pragma once

#include "certs/digest.h"
#include "lib/base/text.h"

/* A key pair, or its public half alone. */
struct signer;

struct signer *signer_create(struct error *error);
/* The first private key in a PEM text, or else the first public one. */
struct signer *signer_parse(const char *pem, struct error *error);
/* The key pair stored at `path`, made on first use. */
struct signer *signer_open(const char *path, struct error *error);
void signer_free(struct signer *signer);

MUST_CHECK bool signer_add_private_pem(struct signer *signer, struct text *pem, struct error *error);
void signer_add_public_pem(const struct signer *signer, struct text *pem);
/* The SubjectPublicKeyInfo, and its SHA-256 in hex. */
struct cursor signer_public_der(const struct signer *signer);
const char *signer_fingerprint(const struct signer *signer);

/* Adds the signature as DER, the form that `openssl dgst -sha256 -verify` takes. */
MUST_CHECK bool signer_sign(struct signer *signer, struct cursor message, struct text *signature,
                            struct error *error);
bool signer_has_signed(struct signer *signer, struct cursor message, struct cursor signature);

/* For certs/ alone. */
struct mbedtls_pk_context *signer_context(struct signer *signer);
