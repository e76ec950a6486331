/* TLS sessions over a transport of the caller's, so that nothing outside certs/ depends on the mbedTLS
 * version. Only HTTP/1.1 is offered. */
#pragma once

#include <stddef.h>
#include <sys/types.h>

#include "certs/authority.h"

/* What the calls below and a transport return in place of a size. A read of 0 is the end of the stream. */
enum { TLS_WAITING = -1, TLS_FAILED = -2 };

/* Neither function blocks. */
struct tls_transport {
    ssize_t (*receive)(void *owner, void *bytes, size_t size);
    ssize_t (*send)(void *owner, const void *bytes, size_t size);
    void *owner;
};

/* The roots that real hosts are checked against: the system's, read on first use, and `extra_pem` if not
 * NULL. */
struct tls_roots;
struct tls_roots *tls_roots_create(const char *extra_pem, struct error *error);
/* Adds those of a PEM text that can be read. */
void tls_roots_add(struct tls_roots *roots, const char *pem);
/* Sessions that use the roots may outlive this call. */
void tls_roots_free(struct tls_roots *roots);
/* The platform's usual bundle of roots, or NULL if there is none. */
const char *tls_platform_roots_path(void);
/* SSL_CERT_FILE, or else that. */
const char *tls_system_roots_path(void);

/* Of the mbedTLS that this was built with: "mbedTLS 3.6.8". */
const char *tls_library_name(void);
bool tls_library_has_tls13(void);

struct tls;

/* The server side, with a certificate for `host`, a name or an address. Certificates are cached.
 * A client that `takes_tls12` gets that: only there does a resumed session need no work on a curve. */
struct tls *tls_accept(struct authority *authority, const char *host, bool takes_tls12,
                       struct tls_transport transport, struct error *error);
/* The client side. The handshake fails unless the peer proves that it is `host`, a name or an address, or
 * resumes a session in which it proved that name against the same roots. */
struct tls *tls_connect(struct tls_roots *roots, const char *host, struct tls_transport transport,
                        struct error *error);

/* 0 once it is complete. */
ssize_t tls_handshake(struct tls *tls);
/* The end of the stream is 0 only after a close_notify; a bare close is TLS_FAILED. */
ssize_t tls_read(struct tls *tls, void *bytes, size_t size);
/* May take less than all. After TLS_WAITING, repeat the call with the same bytes. */
ssize_t tls_write(struct tls *tls, const void *bytes, size_t size);
/* Sends close_notify. */
void tls_send_close_notify(struct tls *tls);
/* After TLS_FAILED, the cause in plain words: "its certificate has expired". */
const char *tls_failure(const struct tls *tls);
void tls_free(struct tls *tls);
