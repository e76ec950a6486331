#include "unit.h"

#include <string.h>

#include "lib/base/memory.h"
#include "lib/wire/http_body.h"
#include "lib/wire/websocket.h"
#include "proxy/http/answer.h"
#include "proxy/http/mask.h"
#include "proxy/http/message.h"

static void every_prefix_of_a_head_is_incomplete(void **state)
{
    struct cursor whole = cursor_of("POST /a?b HTTP/1.1\r\nHost: x\r\nEmpty:\r\nA: \t b c \r\n\r\n");
    struct http_head head;

    for (size_t size = 0; size < whole.size; size++)
        assert_int_equal(http_parse_request((struct cursor){whole.data, size}, &head, NULL),
                         PARSE_INCOMPLETE);
    assert_int_equal(http_parse_request(whole, &head, NULL), PARSE_DONE);
    assert_int_equal(head.size, whole.size);
    assert_true(cursor_equals(head.target, "/a?b"));
    assert_true(cursor_equals(*http_head_find(&head, "a"), "b c"));
}

static void head_that_could_be_read_in_two_ways_is_refused(void **state)
{
    static const char *const heads[] = {
        "GET / HTTP/1.1\nHost: x\n\n",
        "GET / HTTP/1.1\r\nA: b\rC: d\r\n\r\n",
        "GET / HTTP/1.1\r\nA : b\r\n\r\n",
        "GET / HTTP/1.1\r\nA: b\r\n c\r\n\r\n",
        "GET  / HTTP/1.1\r\n\r\n",
        "GET /a b HTTP/1.1\r\n\r\n",
        "GET / HTTP/2.0\r\n\r\n",
        "GET /\r\n",
        "\x16\x03\x01",
    };
    struct http_head head;

    for (size_t i = 0; i < COUNT_OF(heads); i++)
        assert_int_equal(http_parse_request(cursor_of(heads[i]), &head, NULL), PARSE_MALFORMED);
}

static void body_that_could_be_framed_in_two_ways_is_refused(void **state)
{
    static const char *const headers[] = {
        "Content-Length: 1\r\nContent-Length: 1",
        "Content-Length: 1\r\nTransfer-Encoding: chunked",
        "Content-Length: +1",
        "Content-Length: 1, 1",
        "Content-Length: 99999999999999999999",
        "Transfer-Encoding: gzip, chunked",
        "Transfer-Encoding: identity",
    };

    for (size_t i = 0; i < COUNT_OF(headers); i++) {
        char *text = format_string("POST / HTTP/1.1\r\n%s\r\n\r\n", headers[i]);
        struct http_head head;
        struct http_body body;

        assert_int_equal(http_parse_request(cursor_of(text), &head, NULL), PARSE_DONE);
        assert_false(http_body_of_request(&head, &body, NULL));
        free(text);
    }
}

/* Offers the bytes a few more at a time, as a socket would. Returns what is left after the body. */
static bool decode_chunks(struct cursor wire, uint64_t *seed, struct text *decoded, size_t *left)
{
    struct http_body body = {FRAMING_CHUNKED, BODY_CHUNK_SIZE};

    for (size_t offered = 0; !http_body_has_ended(&body);) {
        offered += choose(seed, 9);

        struct cursor input = {wire.data, offered < wire.size ? offered : wire.size}, rest = input, content;
        if (!http_body_take(&body, &rest, &content, NULL))
            return false;
        text_add_bytes(decoded, content);
        offered -= cursor_take_at_most(&wire, input.size - rest.size).size;
    }
    *left = wire.size;
    return true;
}

static void chunks_decode_alike_however_they_arrive(void **state)
{
    for (uint64_t round = 1; round < 500; round++) {
        struct text wire = {0}, expected = {0}, decoded = {0};
        uint64_t seed = round;
        size_t left = 0;

        for (size_t chunks = choose(&seed, 5); chunks > 0; chunks--) {
            int size = 1 + (int)choose(&seed, 20);

            text_printf(&wire, "%X%s\r\n%.*s\r\n", size, choose(&seed, 2) ? ";a=b" : "", size,
                        "0\r\n\r\nGET / HTTP/1.1\r\n");
            text_printf(&expected, "%.*s", size, "0\r\n\r\nGET / HTTP/1.1\r\n");
        }
        text_add(&wire, choose(&seed, 2) ? "0\r\n\r\nNEXT" : "0\r\nSum: 1\r\n\r\nNEXT");
        assert_true(decode_chunks(text_cursor(&wire), &seed, &decoded, &left));
        assert_string_equal(text_string(&decoded), text_string(&expected));
        assert_int_equal(left, strlen("NEXT"));
        text_free(&wire);
        text_free(&expected);
        text_free(&decoded);
    }
}

static void odd_chunks_are_refused(void **state)
{
    static const char *const bodies[] = {"0x1\r\na\r\n",
                                         "1 \r\na\r\n",
                                         "-1\r\n",
                                         "\r\n",
                                         "1\na\n",
                                         "1\r\nab\r\n",
                                         "1;a\nb\r\n",
                                         "10000000000000001\r\na\r\n",
                                         "0\r\nGET / HTTP/1.1\r\n"};

    for (size_t i = 0; i < COUNT_OF(bodies); i++) {
        struct text decoded = {0};
        size_t left;

        assert_false(decode_chunks(cursor_of(bodies[i]), &(uint64_t){1}, &decoded, &left));
        text_free(&decoded);
    }
}

static void connection_header_cannot_remove_the_framing(void **state)
{
    struct http_head head;
    struct text output = {0};

    http_parse_request(
        cursor_of("PUT / HTTP/1.1\r\nConnection: content-length, Host, X\r\nHost: a\r\nx: 1\r\n"
                  "Content-Length: 1\r\nProxy-Authorization: b\r\n\r\n"),
        &head, NULL);
    message_remove_hop_headers(&head);
    message_add_head(&output, &head);
    assert_string_equal(output.data, "PUT / HTTP/1.1\r\nHost: a\r\nContent-Length: 1\r\n\r\n");
    text_free(&output);
}

static void secret_is_masked_wherever_the_stream_is_cut(void **state)
{
    for (uint64_t round = 1; round < 2000; round++) {
        struct cursor rest = cursor_of("aab aabaabc aabcaabc! aab");
        struct text output = {0};
        struct mask mask = {0};
        uint64_t seed = round;

        mask_add_secret(&mask, cursor_of("aabc"));
        while (rest.size) {
            struct cursor piece = cursor_take_at_most(&rest, choose(&seed, 7));

            text_add_bytes(&output, mask_pass(&mask, piece, rest.size == 0));
        }
        assert_string_equal(output.data, "aab aab**** ********! aab");
        text_free(&output);
        mask_free(&mask);
    }
}

static void mask_holds_back_only_what_could_start_a_secret(void **state)
{
    struct mask mask = {0};

    mask_add_secret(&mask, cursor_of("sk-secret"));
    assert_true(cursor_equals(mask_pass(&mask, cursor_of("data: sk\n\n"), false), "data: sk\n\n"));
    assert_true(cursor_equals(mask_pass(&mask, cursor_of("data: sk-"), false), "data: "));
    mask_free(&mask);
}

static void websocket_headers_survive_a_round_trip(void **state)
{
    static const uint64_t sizes[] = {0, 125, 126, 65535, 65536, 1ULL << 40};

    for (size_t i = 0; i < COUNT_OF(sizes); i++) {
        struct websocket_frame frame;
        struct text wire = {0};

        websocket_add_frame(&wire, (struct websocket_frame){i % 2, 2, sizes[i]});

        struct cursor input = text_cursor(&wire);
        assert_int_equal(websocket_take_frame(&input, &frame), PARSE_DONE);
        assert_true(input.size == 0 && frame.size == sizes[i] && frame.is_final == i % 2
                    && frame.opcode == 2);
        text_free(&wire);
    }
}

static void websocket_frame_that_could_hide_a_key_is_refused(void **state)
{
    struct cursor compressed = cursor_of("\xc1\x01"), masked = cursor_of("\x81\x81");
    struct websocket_frame frame;

    assert_int_equal(websocket_take_frame(&compressed, &frame), PARSE_MALFORMED);
    assert_int_equal(websocket_take_frame(&masked, &frame), PARSE_MALFORMED);
}

static void refusal_holds_no_shell_syntax(void **state)
{
    struct text output = {0};

    answer_add_refusal(&output, 403, "a`b`$(c)\"\\\n;|&<>'d", false);
    assert_true(cursor_ends_with(text_cursor(&output),
                                 "{\"error\":{\"message\":\"airlock-proxy: a b   c    ,    'd\"}}\n"));
    text_free(&output);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(every_prefix_of_a_head_is_incomplete),
        cmocka_unit_test(head_that_could_be_read_in_two_ways_is_refused),
        cmocka_unit_test(body_that_could_be_framed_in_two_ways_is_refused),
        cmocka_unit_test(chunks_decode_alike_however_they_arrive),
        cmocka_unit_test(odd_chunks_are_refused),
        cmocka_unit_test(connection_header_cannot_remove_the_framing),
        cmocka_unit_test(secret_is_masked_wherever_the_stream_is_cut),
        cmocka_unit_test(mask_holds_back_only_what_could_start_a_secret),
        cmocka_unit_test(websocket_headers_survive_a_round_trip),
        cmocka_unit_test(websocket_frame_that_could_hide_a_key_is_refused),
        cmocka_unit_test(refusal_holds_no_shell_syntax),
    };

    return cmocka_run_group_tests(tests, NULL, NULL);
}
