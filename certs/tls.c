#include "certs/tls.h"

#include <stdio.h>
#include <string.h>

#include <mbedtls/error.h>
#include <mbedtls/net_sockets.h>
#include <mbedtls/version.h>

#include "certs/certificate.h"
#include "certs/der.h"
#include "certs/first_record.h"
#include "certs/settings.h"
#include "lib/base/memory.h"

struct tls {
    mbedtls_ssl_context session;
    struct settings *settings;
    struct tls_transport transport;
    struct first_record first_record;
    char *name;            /* what any other host must prove; NULL on the server side too */
    struct cursor address; /* what a numeric host must prove; else empty */
    char address_room[ADDRESS_SIZE_LIMIT];
    struct text unsent;    /* what the transport has not yet taken of the last record */
    int unsent_stands_for; /* this many bytes of the caller's */
    bool is_writing;
    uint32_t flaws; /* of the peer's certificates */
    bool is_ready, has_seen_certificate, is_self_signed, is_waiting, has_ended, has_sent_close_notify,
        is_broken;
    char failure[256];
};

/* The first that applies is the one named. */
static const struct {
    uint32_t flaws;
    const char *words;
} flaw_words[] = {
    {MBEDTLS_X509_BADCERT_EXPIRED, "its certificate has expired"},
    {MBEDTLS_X509_BADCERT_FUTURE, "its certificate is not valid yet, by the clock of this machine"},
    {MBEDTLS_X509_BADCERT_NOT_TRUSTED,
     "its certificate is not signed by a trusted authority. If your company has its own root certificate, "
     "name it as upstream.ca in the allowlist"},
    {MBEDTLS_X509_BADCERT_CN_MISMATCH, "its certificate is for another name"},
    {UINT32_MAX, "its certificate is too weak, or not meant for a server"},
};

static const struct {
    int result;
    const char *words;
} result_words[] = {
    {MBEDTLS_ERR_SSL_CONN_EOF, "it closed the connection without ending TLS"},
    {MBEDTLS_ERR_SSL_PEER_CLOSE_NOTIFY, "it closed the connection"},
    {MBEDTLS_ERR_NET_CONN_RESET, "the connection broke"},
    {MBEDTLS_ERR_SSL_FATAL_ALERT_MESSAGE, "it rejected the certificate or the terms of TLS"},
    {MBEDTLS_ERR_SSL_INVALID_RECORD, "what it sent is not TLS"},
};

const char *tls_library_name(void)
{
    return "mbedTLS " MBEDTLS_VERSION_STRING;
}

bool tls_library_has_tls13(void)
{
#ifdef MBEDTLS_SSL_PROTO_TLS1_3
    return true;
#else
    return false;
#endif
}

static bool has_refused_our_hello(const struct tls *tls, int result)
{
    return (tls->name || tls->address.size) && !tls->is_ready && !tls->has_seen_certificate
        && result == MBEDTLS_ERR_SSL_FATAL_ALERT_MESSAGE;
}

static void explain(struct tls *tls, int result)
{
    const char *words = NULL;
    char detail[120];

    if (has_refused_our_hello(tls, result) && !tls_library_has_tls13())
        words = "it refused TLS 1.2. It may speak only TLS 1.3, which mbedTLS " MBEDTLS_VERSION_STRING
                " lacks; run install.sh again to build with a newer mbedTLS";
    if (tls->is_self_signed && (tls->flaws & MBEDTLS_X509_BADCERT_NOT_TRUSTED))
        words = "its certificate is self-signed; to trust it, name it in upstream.ca";
    for (size_t i = 0; !words && i < COUNT_OF(flaw_words); i++)
        if (tls->flaws & flaw_words[i].flaws)
            words = flaw_words[i].words;
    for (size_t i = 0; !words && i < COUNT_OF(result_words); i++)
        if (result == result_words[i].result)
            words = result_words[i].words;
    mbedtls_strerror(result, detail, sizeof detail);
    snprintf(tls->failure, sizeof tls->failure, "%s%s", words ? words : "TLS failed: ", words ? "" : detail);
}

/* Turns mbedTLS's result into ours. */
static ssize_t outcome(struct tls *tls, int result)
{
    if (result >= 0)
        return result;
    if (result == MBEDTLS_ERR_SSL_WANT_READ || result == MBEDTLS_ERR_SSL_WANT_WRITE)
        return TLS_WAITING;
    explain(tls, result);
    /* Where only the transport failed, the other direction may still work: an early answer can be read. */
    tls->is_broken = result != MBEDTLS_ERR_NET_CONN_RESET && result != MBEDTLS_ERR_SSL_CONN_EOF;
    return TLS_FAILED;
}

static int from_transport(struct tls *tls, ssize_t size, int waiting)
{
    tls->is_waiting = size == TLS_WAITING;
    if (size >= 0)
        return (int)size;
    return tls->is_waiting ? waiting : MBEDTLS_ERR_NET_CONN_RESET;
}

static int receive_bytes(void *owner, unsigned char *bytes, size_t size)
{
    struct tls *tls = owner;
    ssize_t received = first_record_receive(&tls->first_record, &tls->transport, bytes, size);

    tls->has_ended = received == 0;
    return from_transport(tls, received, MBEDTLS_ERR_SSL_WANT_READ);
}

static int transmit(struct tls *tls, const void *bytes, size_t size)
{
    return from_transport(tls, tls->transport.send(tls->transport.owner, bytes, size),
                          MBEDTLS_ERR_SSL_WANT_WRITE);
}

/* Returns 0 once nothing is left. */
static int send_unsent(struct tls *tls)
{
    while (tls->unsent.size) {
        int sent = transmit(tls, tls->unsent.data, tls->unsent.size);

        if (sent < 0)
            return sent;
        memmove(tls->unsent.data, tls->unsent.data + sent, tls->unsent.size - sent);
        text_resize(&tls->unsent, tls->unsent.size - sent);
    }
    text_free(&tls->unsent);
    return 0;
}

/* While mbedTLS holds output, it will not read past a TLS 1.3 session ticket, and so would miss an early
 * answer to an upload. A record of data is therefore always taken from it whole. */
static int send_bytes(void *owner, const unsigned char *bytes, size_t size)
{
    struct tls *tls = owner;
    int result = send_unsent(tls);

    if (result < 0)
        return result;
    result = transmit(tls, bytes, size);
    if (!tls->is_writing)
        return result;

    size_t sent = result > 0 ? result : 0;
    if (sent < size)
        text_add_bytes(&tls->unsent, (struct cursor){(const char *)bytes + sent, size - sent});
    return (int)size;
}

static struct cursor bytes_of(const mbedtls_x509_buf *buffer)
{
    return (struct cursor){(const char *)buffer->p, buffer->len};
}

static bool names_address(const mbedtls_x509_crt *certificate, struct cursor address)
{
    for (const mbedtls_x509_sequence *name = &certificate->subject_alt_names; name; name = name->next)
        if (name->buf.tag == DER_IMPLICIT + MBEDTLS_X509_SAN_IP_ADDRESS
            && cursor_equals_secret(bytes_of(&name->buf), address))
            return true;
    return false;
}

/* Called for each certificate of the chain. mbedTLS checks names, but 2.28 cannot check an address. */
static int check_certificate(void *owner, mbedtls_x509_crt *certificate, int depth, uint32_t *flaws)
{
    struct tls *tls = owner;

    if (depth == 0) {
        tls->has_seen_certificate = true;
        tls->is_self_signed =
            cursor_equals_secret(bytes_of(&certificate->issuer_raw), bytes_of(&certificate->subject_raw));
        if (tls->address.size && !names_address(certificate, tls->address))
            *flaws |= MBEDTLS_X509_BADCERT_CN_MISMATCH;
    }
    tls->flaws |= *flaws;
    return 0;
}

/* Takes over the hold on the settings. */
static struct tls *start(struct settings *settings, struct tls_transport transport, struct error *error)
{
    struct tls *tls = allocate(sizeof *tls);

    tls->settings = settings;
    tls->transport = transport;
    mbedtls_ssl_init(&tls->session);
    if (mbedtls_ssl_setup(&tls->session, &settings->config) != 0) {
        fail(error, "there is no memory for another TLS session");
        tls_free(tls);
        return NULL;
    }
    mbedtls_ssl_set_bio(&tls->session, tls, send_bytes, receive_bytes, NULL);
    return tls;
}

struct tls *tls_accept(struct authority *authority, const char *host, bool takes_tls12,
                       struct tls_transport transport, struct error *error)
{
    struct settings *settings = authority_settings(authority, host, takes_tls12, error);

    return settings ? start(settings, transport, error) : NULL;
}

struct tls *tls_connect(struct tls_roots *roots, const char *host, struct tls_transport transport,
                        struct error *error)
{
    struct tls *tls = start(tls_roots_settings(roots), transport, error);

    if (!tls)
        return NULL;
    tls->first_record.is_whole = true;
    tls->address = certificate_address(host, tls->address_room);
    tls->name = tls->address.size ? NULL : copy_string(host);
    mbedtls_ssl_set_verify(&tls->session, check_certificate, tls);
    if (mbedtls_ssl_set_hostname(&tls->session, tls->name) != 0) {
        fail(error, "%s cannot be named in TLS", host);
        tls_free(tls);
        return NULL;
    }
    if (tls->name)
        resumption_offer(tls->settings->resumption, tls->name, &tls->session);
    return tls;
}

/* TLS 1.2 can resume once the handshake is done, and TLS 1.3 once a ticket has come. */
static void note_handshake(struct tls *tls)
{
    if (tls->name && tls->is_ready && strcmp(mbedtls_ssl_get_version(&tls->session), "TLSv1.2") == 0)
        resumption_save(tls->settings->resumption, tls->name, &tls->session);
}

/* mbedTLS also says that it wants to read after a message that it has passed over. More may be there. */
static bool has_stopped_early(const struct tls *tls, int result)
{
    return library_got_ticket(result) || (result == MBEDTLS_ERR_SSL_WANT_READ && !tls->is_waiting);
}

ssize_t tls_handshake(struct tls *tls)
{
    int result;

    if (tls->is_broken)
        return TLS_FAILED;
    if (tls->is_ready)
        return 0;
    do
        result = mbedtls_ssl_handshake(&tls->session);
    while (has_stopped_early(tls, result));
    /* For an address all rests on check_certificate(), so a library that skips it must not pass. */
    if (result == 0 && tls->address.size && !tls->has_seen_certificate)
        result = MBEDTLS_ERR_X509_CERT_VERIFY_FAILED;
    tls->is_ready = result == 0;
    note_handshake(tls);
    return outcome(tls, result);
}

ssize_t tls_read(struct tls *tls, void *bytes, size_t size)
{
    ssize_t state = tls_handshake(tls);
    int result;

    if (state != 0)
        return state;
    if (tls->has_sent_close_notify)
        return 0;
    if (size == 0)
        return TLS_WAITING;
    do {
        result = mbedtls_ssl_read(&tls->session, bytes, size);
        if (tls->name && library_got_ticket(result))
            resumption_save(tls->settings->resumption, tls->name, &tls->session);
    } while (has_stopped_early(tls, result) || (result == 0 && !tls->has_ended));
    tls->has_sent_close_notify = result == MBEDTLS_ERR_SSL_PEER_CLOSE_NOTIFY;
    return tls->has_sent_close_notify ? 0 : outcome(tls, result ? result : MBEDTLS_ERR_SSL_CONN_EOF);
}

ssize_t tls_write(struct tls *tls, const void *bytes, size_t size)
{
    ssize_t state = tls_handshake(tls);

    if (state != 0)
        return state;
    tls->is_writing = true;

    int taken =
        tls->unsent_stands_for ? tls->unsent_stands_for : mbedtls_ssl_write(&tls->session, bytes, size);
    int trouble = taken < 0 ? taken : send_unsent(tls);

    tls->is_writing = false;
    tls->unsent_stands_for = trouble && taken > 0 ? taken : 0;
    return outcome(tls, trouble ? trouble : taken);
}

void tls_send_close_notify(struct tls *tls)
{
    if (!tls->is_broken)
        mbedtls_ssl_close_notify(&tls->session);
}

const char *tls_failure(const struct tls *tls)
{
    return tls->failure;
}

void tls_free(struct tls *tls)
{
    if (!tls)
        return;
    /* The session that we offered may be why the handshake failed. */
    if (tls->name && !tls->is_ready && tls->failure[0])
        resumption_forget(tls->settings->resumption, tls->name);
    free(tls->name);
    mbedtls_ssl_free(&tls->session);
    settings_release(tls->settings);
    text_free(&tls->first_record.bytes);
    text_free(&tls->unsent);
    free(tls);
}
