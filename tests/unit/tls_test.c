#include "unit.h"

#include <stdio.h>
#include <string.h>

#include "certs/settings.h"
#include "certs/signature.h"
#include "lib/base/memory.h"
#include "lib/base/text.h"

/* One side of a connection in memory. */
struct side {
    struct tls *tls;
    struct text inbox;
    size_t taken, most_at_once;
    bool is_closed;
    ssize_t send_trouble; /* what sending returns, unless 0 */
    struct side *peer;
};

struct pair {
    struct side client, server;
};

static struct authority *authority;
static struct tls_roots *roots;

static ssize_t receive(void *owner, void *bytes, size_t size)
{
    struct side *side = owner;
    struct cursor rest = {text_string(&side->inbox) + side->taken, side->inbox.size - side->taken};
    struct cursor part = cursor_take_at_most(&rest, size < side->most_at_once ? size : side->most_at_once);

    memcpy(bytes, part.data, part.size);
    side->taken += part.size;
    return part.size || side->is_closed ? (ssize_t)part.size : TLS_WAITING;
}

static ssize_t send_to_peer(void *owner, const void *bytes, size_t size)
{
    struct side *side = owner;

    if (side->send_trouble)
        return side->send_trouble;
    text_add_bytes(&side->peer->inbox, (struct cursor){bytes, size});
    return (ssize_t)size;
}

static void pair_open(struct pair *pair, struct tls_roots *trusted, const char *expected, const char *served)
{
    *pair = (struct pair){{.peer = &pair->server, .most_at_once = SIZE_MAX},
                          {.peer = &pair->client, .most_at_once = SIZE_MAX}};
    pair->client.tls =
        tls_connect(trusted, expected, (struct tls_transport){receive, send_to_peer, &pair->client}, NULL);
    pair->server.tls = tls_accept(authority, served, false,
                                  (struct tls_transport){receive, send_to_peer, &pair->server}, NULL);
    assert_true(pair->client.tls && pair->server.tls);
}

static bool shake_hands(struct pair *pair)
{
    for (int round = 0; round < 8; round++) {
        ssize_t client = tls_handshake(pair->client.tls), server = tls_handshake(pair->server.tls);

        if (client == 0 && server == 0)
            return true;
    }
    return false;
}

static void pair_close(struct pair *pair)
{
    tls_free(pair->client.tls);
    tls_free(pair->server.tls);
    text_free(&pair->client.inbox);
    text_free(&pair->server.inbox);
}

static void a_host_must_prove_its_own_name_or_address(void **state)
{
    static const struct {
        const char *expected, *served;
        bool passes;
    } cases[] = {
        {"api.example.com", "api.example.com", true},
        {"api.example.com", "example.com", false},
        {"192.0.2.1", "192.0.2.1", true},
        {"192.0.2.1", "192.0.2.2", false},
        {"192.0.2.1", "example.com", false},
        {"97.46.105.111", "a.io", false}, /* the same four bytes */
        {"2001:db8::1", "2001:db8::1", true},
        {"2001:db8::1", "2001:db8::2", false},
    };
    struct pair pair;

    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        pair_open(&pair, roots, cases[i].expected, cases[i].served);
        assert_int_equal(shake_hands(&pair), cases[i].passes);
        assert_string_equal(tls_failure(pair.client.tls),
                            cases[i].passes ? "" : "its certificate is for another name");
        pair_close(&pair);
    }
}

static void an_unknown_authority_is_refused_and_nothing_can_be_sent(void **state)
{
    struct tls_roots *others = tls_roots_create(NULL, NULL);
    struct pair pair;

    pair_open(&pair, others, "example.com", "example.com");
    tls_roots_free(others);
    assert_false(shake_hands(&pair));
    assert_non_null(strstr(tls_failure(pair.client.tls), "not signed by a trusted authority"));
    assert_int_equal(tls_write(pair.client.tls, "secret", 6), TLS_FAILED);
    pair_close(&pair);
}

static int write_ticket(void *owner, const mbedtls_ssl_session *session, unsigned char *start,
                        const unsigned char *end, size_t *size, uint32_t *lifetime)
{
    *start = 't';
    *size = 1;
    *lifetime = 60;
    return 0;
}

static void an_answer_behind_a_session_ticket_is_read_though_a_write_is_stuck(void **state)
{
    struct settings *server = authority_settings(authority, "tickets.example", false, NULL);

    mbedtls_ssl_conf_session_tickets_cb(&server->config, write_ticket, NULL, NULL);
    for (ssize_t trouble = TLS_FAILED; trouble <= TLS_WAITING; trouble++) {
        struct pair pair;
        char bytes[8];

        pair_open(&pair, roots, "tickets.example", "tickets.example");
        assert_true(shake_hands(&pair));
        pair.client.send_trouble = trouble;
        assert_int_equal(tls_write(pair.client.tls, "upload", 6), trouble);
        assert_int_equal(tls_write(pair.server.tls, "no", 2), 2);
        assert_int_equal(tls_read(pair.client.tls, bytes, sizeof bytes), 2);

        pair.client.send_trouble = 0;
        assert_int_equal(tls_write(pair.client.tls, "upload", 6), 6);
        assert_int_equal(tls_read(pair.server.tls, bytes, sizeof bytes), 6);
        assert_int_equal(tls_read(pair.server.tls, bytes, sizeof bytes), TLS_WAITING);
        pair_close(&pair);
    }
    settings_release(server);
}

static void only_a_goodbye_is_a_clean_end(void **state)
{
    for (int is_polite = 0; is_polite < 2; is_polite++) {
        struct pair pair;
        char bytes[8];

        pair_open(&pair, roots, "example.com", "example.com");
        assert_true(shake_hands(&pair));
        assert_int_equal(tls_read(pair.client.tls, bytes, sizeof bytes), TLS_WAITING);
        assert_int_equal(tls_write(pair.server.tls, "hello", 5), 5);
        if (is_polite)
            tls_send_close_notify(pair.server.tls);
        pair.client.is_closed = true;
        assert_int_equal(tls_read(pair.client.tls, bytes, sizeof bytes), 5);
        assert_memory_equal(bytes, "hello", 5);
        assert_int_equal(tls_read(pair.client.tls, bytes, sizeof bytes), is_polite ? 0 : TLS_FAILED);
        pair_close(&pair);
    }
}

static void a_hello_split_over_records_and_reads_is_understood(void **state)
{
    uint64_t seed = 7;

    for (size_t largest = 1; largest < 400; largest *= 4) {
        struct pair pair;
        struct text split = {0};

        pair_open(&pair, roots, "example.com", "example.com");
        assert_int_equal(tls_handshake(pair.client.tls), TLS_WAITING);

        struct cursor hello = text_cursor(&pair.server.inbox);
        cursor_take_at_most(&hello, 5);
        while (hello.size) {
            struct cursor piece = cursor_take_at_most(&hello, 1 + choose(&seed, largest));
            char head[] = {22, 3, 1, (char)(piece.size >> 8), (char)piece.size};

            text_add_bytes(&split, (struct cursor){head, sizeof head});
            text_add_bytes(&split, piece);
        }
        text_free(&pair.server.inbox);
        pair.server.inbox = split;
        pair.server.most_at_once = largest;
        assert_true(shake_hands(&pair));
        pair_close(&pair);
    }
}

static void bytes_that_are_not_tls_fail_with_a_cause(void **state)
{
    struct pair pair;

    pair_open(&pair, roots, "example.com", "example.com");
    text_add(&pair.server.inbox, "GET / HTTP/1.1\r\n\r\n");
    assert_int_equal(tls_handshake(pair.server.tls), TLS_FAILED);
    assert_true(strlen(tls_failure(pair.server.tls)) > 0);
    pair_close(&pair);
}

static void leaves_are_cached_up_to_a_limit_and_outlive_their_place(void **state)
{
    struct settings *first = authority_settings(authority, "first.example", false, NULL), *again;
    struct pair pair;

    pair_open(&pair, roots, "first.example", "first.example");
    assert_int_equal(first->holders, 3);
    for (int i = 0; i < 256; i++) {
        char host[32];

        snprintf(host, sizeof host, "host-%d.example", i);
        settings_release(authority_settings(authority, host, false, NULL));
    }
    again = authority_settings(authority, "first.example", false, NULL);
    assert_ptr_not_equal(first, again);
    settings_release(first);
    settings_release(again);
    assert_true(shake_hands(&pair));
    pair_close(&pair);
}

static void roots_that_are_not_pem_are_refused(void **state)
{
    struct error error;

    assert_null(tls_roots_create("not a certificate", &error));
    assert_non_null(strstr(error.text, "upstream.ca"));
}

static void a_signature_holds_for_its_own_key_and_message_alone(void **state)
{
    struct signer *signer = signer_create(NULL), *other = signer_create(NULL);
    struct text signature = {0}, pem = {0};

    assert_true(signer_sign(signer, cursor_of("message"), &signature, NULL));
    signer_add_public_pem(signer, &pem);

    struct signer *half = signer_parse(text_string(&pem), NULL);
    assert_string_equal(signer_fingerprint(half), signer_fingerprint(signer));
    assert_true(signer_has_signed(half, cursor_of("message"), text_cursor(&signature)));
    assert_false(signer_has_signed(half, cursor_of("massage"), text_cursor(&signature)));
    assert_false(signer_has_signed(other, cursor_of("message"), text_cursor(&signature)));
    signer_free(half);
    signer_free(other);
    signer_free(signer);
    text_free(&signature);
    text_free(&pem);
}

static void digests_match_the_standard_whole_or_in_pieces(void **state)
{
    const char *expected = "ba7816bf8f01cfea414140de5dae2223b00361a396177a9cb410ff61f20015ad";
    struct digest *digest = digest_start();
    char hex[DIGEST_HEX_SIZE];

    digest_hex(cursor_of("abc"), hex);
    assert_string_equal(hex, expected);
    digest_add(digest, cursor_of("a"));
    digest_add(digest, cursor_of(NULL));
    digest_add(digest, cursor_of("bc"));
    digest_finish(digest, hex);
    assert_string_equal(hex, expected);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_host_must_prove_its_own_name_or_address),
        cmocka_unit_test(an_unknown_authority_is_refused_and_nothing_can_be_sent),
        cmocka_unit_test(an_answer_behind_a_session_ticket_is_read_though_a_write_is_stuck),
        cmocka_unit_test(only_a_goodbye_is_a_clean_end),
        cmocka_unit_test(a_hello_split_over_records_and_reads_is_understood),
        cmocka_unit_test(bytes_that_are_not_tls_fail_with_a_cause),
        cmocka_unit_test(leaves_are_cached_up_to_a_limit_and_outlive_their_place),
        cmocka_unit_test(roots_that_are_not_pem_are_refused),
        cmocka_unit_test(a_signature_holds_for_its_own_key_and_message_alone),
        cmocka_unit_test(digests_match_the_standard_whole_or_in_pieces),
    };

    authority = authority_create(NULL);
    roots = tls_roots_create(authority_certificate(authority), NULL);

    int failures = cmocka_run_group_tests(tests, NULL, NULL);
    tls_roots_free(roots);
    authority_free(authority);
    return failures;
}
