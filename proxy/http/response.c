#include "proxy/http/response.h"

#include "proxy/http/message.h"

static bool give_up(struct response *response)
{
    response->stage = RESPONSE_FAILED;
    return false;
}

static bool wait_for_input(struct response *response)
{
    const char *cause = stream_failure(response->upstream);

    if (!stream_has_ended(response->upstream))
        return false;
    fail(&response->failure, "%s", cause ? cause : "it closed the connection");
    return give_up(response);
}

static bool check_head(struct response *response, const struct http_head *head, struct error *error)
{
    const struct cursor *encoding = http_head_find(head, "content-encoding");
    bool is_encoded = encoding
        && (!cursor_equals_any_case(*encoding, "identity") || http_head_count(head, "content-encoding") > 1);

    if (head->status == 407)
        return fail(error, "the company proxy wants a user name and password, put them in its URL");
    if (head->status == 101 && !(response->may_upgrade && message_upgrades_to_websocket(head)))
        return fail(error, "it switched to a protocol that was not asked for");
    if (!http_body_of_response(head, response->answers_head, &response->body, error))
        return false;
    return !(response->needs_unencoded && is_encoded && !http_body_has_ended(&response->body))
        || fail(error, "its answer is compressed though we asked otherwise, so it could not be checked");
}

static void rewrite_final_head(struct response *response, struct http_head *head)
{
    response->has_begun = true;
    response->closes |= response->upstream_closes;
    response->stage = head->status == 101 ? RESPONSE_WEBSOCKET : RESPONSE_BODY;
    if (response->stage == RESPONSE_WEBSOCKET)
        message_add_websocket_upgrade(head);
    else if (response->closes)
        http_head_set(head, "Connection", cursor_of("close"));
    if (response->client_is_version_1_0)
        http_head_remove(head, "transfer-encoding");
}

static bool pass_head(struct response *response)
{
    struct http_head head;
    struct text output = {0};
    enum parse_result result =
        http_parse_response(stream_input(response->upstream), &head, &response->failure);

    if (result == PARSE_INCOMPLETE)
        return wait_for_input(response);
    if (result != PARSE_DONE || !check_head(response, &head, &response->failure))
        return give_up(response);

    response->upstream_closes = message_closes(&head) || response->body.framing == FRAMING_UNTIL_CLOSE;
    response->keep_alive_seconds = message_keep_alive_seconds(&head);
    message_remove_hop_headers(&head);
    if (head.status >= 200 || head.status == 101)
        rewrite_final_head(response, &head);
    if (response->on_head)
        response->on_head(response->owner, &head);
    if (response->has_begun || !response->client_is_version_1_0)
        message_add_head(&output, &head);
    mask_text(&response->mask, &output);
    stream_write(response->client, text_cursor(&output));
    stream_consume(response->upstream, head.size);
    text_free(&output);
    return true;
}

static bool pass_content(struct response *response)
{
    struct cursor input = stream_input(response->upstream), rest = input, content;
    struct http_body *body = &response->body;

    if (!http_body_take(body, &rest, &content, &response->failure))
        return give_up(response);

    bool is_last = http_body_has_ended(body)
        || (body->framing == FRAMING_UNTIL_CLOSE && stream_has_ended(response->upstream));
    struct cursor masked = mask_pass(&response->mask, content, is_last);
    if (response->on_content)
        response->on_content(response->owner, masked, is_last);
    message_write_content(response->client, masked,
                          body->framing == FRAMING_CHUNKED && !response->client_is_version_1_0, is_last);
    stream_consume(response->upstream, input.size - rest.size);
    if (is_last)
        response->stage = RESPONSE_DONE;
    return is_last || content.size || wait_for_input(response);
}

static void write_frame(struct response *response, struct websocket_frame frame, struct cursor payload)
{
    struct text header = {0};

    frame.size = payload.size;
    websocket_add_frame(&header, frame);
    stream_write(response->client, text_cursor(&header));
    stream_write(response->client, payload);
    text_free(&header);
}

/* Each piece of a data frame leaves as a fragment of its own, so that the mask can hold bytes back across
 * frames. */
static void pass_fragment(struct response *response, struct cursor *input)
{
    struct websocket_frame *frame = &response->frame;
    struct cursor payload = cursor_take_at_most(input, frame->size);

    frame->size -= payload.size;
    response->is_in_frame = frame->size > 0;

    bool is_final = frame->is_final && !response->is_in_frame;
    payload = mask_pass(&response->mask, payload, is_final);
    if (payload.size || !response->is_in_frame) {
        write_frame(response, (struct websocket_frame){is_final, frame->opcode}, payload);
        frame->opcode = WEBSOCKET_CONTINUATION;
    }
}

static enum parse_result pass_frame(struct response *response, struct cursor *input)
{
    struct websocket_frame *frame = &response->frame;
    struct cursor payload;
    enum parse_result result = response->is_in_frame ? PARSE_DONE : websocket_take_frame(input, frame);

    if (result != PARSE_DONE)
        return result;
    if (frame->opcode < WEBSOCKET_FIRST_CONTROL) {
        pass_fragment(response, input);
        return PARSE_DONE;
    }
    if (!cursor_take(input, frame->size, &payload))
        return PARSE_INCOMPLETE;

    struct text copy = {0};
    text_add_bytes(&copy, payload);
    mask_text(&response->mask, &copy);
    write_frame(response, *frame, text_cursor(&copy));
    text_free(&copy);
    return PARSE_DONE;
}

static bool pass_websocket(struct response *response)
{
    struct cursor input = stream_input(response->upstream), rest = input;
    enum parse_result result = PARSE_INCOMPLETE;

    if (input.size && response->needs_unencoded) {
        result = pass_frame(response, &rest);
    } else if (input.size) {
        stream_write(response->client, cursor_take_at_most(&rest, input.size));
        result = PARSE_DONE;
    }
    if (result == PARSE_INCOMPLETE)
        return wait_for_input(response);
    stream_consume(response->upstream, input.size - rest.size);
    return result == PARSE_DONE || give_up(response);
}

void response_advance(struct response *response)
{
    /* Each returns whether it got anywhere. */
    static bool (*const steps[])(struct response *) = {
        [RESPONSE_HEAD] = pass_head, [RESPONSE_BODY] = pass_content, [RESPONSE_WEBSOCKET] = pass_websocket};

    while (response->stage < RESPONSE_DONE && stream_has_room(response->client)
           && steps[response->stage](response))
        continue;
    stream_flush(response->client);
}
