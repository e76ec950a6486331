#include "proxy/inspect/inspection.h"

#include <ctype.h>
#include <string.h>

#include "certs/digest.h"
#include "lib/base/memory.h"
#include "lib/wire/http_body.h"
#include "lib/wire/json_fields.h"
#include "proxy/http/message.h"
#include "proxy/inspect/credentials.h"
#include "proxy/inspect/model_review.h"
#include "proxy/inspect/workspace_secrets.h"
#include "proxy/session/run_limits.h"

enum { FIELD_LIMIT = 64 };

struct inspection {
    struct session *session;
    struct forwarder *forwarder;
    char *method, *resource, *path, *model, *key;
    char *placeholder; /* on a host with a key */
    struct strings headers, fields;
    struct json_fields *scanner;
    struct digest *digest; /* of a trapped body */
    char body_sha256[DIGEST_HEX_SIZE];
    uint64_t body_bytes;
    struct model_review review;
    struct usage_scanner usage;
    uint64_t call_size;     /* see usage_request_size() */
    bool is_calling;        /* between run_limits_begin_call() and its end */
    bool is_declined;       /* the host has said that it did no work */
    struct strings secrets; /* the names of those of the workspace that it holds */
    bool is_for_model, is_guessed, is_websocket, takes_no_secrets, has_secret_in_head;
    bool is_logged, is_refused, has_model_field, has_unlogged_model;
};

static bool is_path_byte(uint8_t byte)
{
    return byte != '?' && byte != '#';
}

struct cursor inspection_path_of(struct cursor resource)
{
    struct cursor path = cursor_take_while(&resource, is_path_byte);

    return path.size ? path : cursor_of("/");
}

/* Gemini names it in the path: /v1beta/models/NAME:generateContent. */
static char *model_in_path(struct cursor path)
{
    struct cursor before, name;

    return cursor_take_until(&path, "/models/", &before) && cursor_take_until(&path, ":", &name)
        ? cursor_copy(name)
        : NULL;
}

static void finish_digest(struct inspection *inspection, char hex[DIGEST_HEX_SIZE])
{
    if (inspection->digest)
        digest_finish(inspection->digest, hex);
    inspection->digest = NULL;
}

/* A secret may serve as the credential that it is, as the token in a .npmrc does. */
static bool find_secrets_in_head(struct inspection *inspection, const struct http_head *request)
{
    struct text head = {0};

    for (size_t i = 0; i < request->count; i++)
        if (!credentials_are_named_by(request->headers[i].name))
            text_printf(&head, "%.*s\n", CURSOR_FORMAT(request->headers[i].value));
    text_add(&head, inspection->resource);

    bool is_found = workspace_secrets_mask_text(inspection->session->server->workspace_secrets, &head,
                                                &inspection->secrets);
    text_free(&head);
    return is_found;
}

struct inspection *inspection_begin(struct session *session, struct forwarder *forwarder,
                                    const struct http_head *request, struct cursor resource,
                                    const struct binding *binding)
{
    struct inspection *inspection = allocate(sizeof *inspection);
    struct cursor path = inspection_path_of(resource);
    bool is_trapped = session->verdict == VERDICT_TRAP;
    struct http_body body;

    *inspection = (struct inspection){session,
                                      forwarder,
                                      cursor_copy(request->method),
                                      cursor_copy(resource),
                                      cursor_copy(path),
                                      .is_for_model = binding && binding->is_model_api,
                                      .is_guessed = binding && binding->is_guessed,
                                      .is_websocket = message_upgrades_to_websocket(request)};
    for (size_t i = 0; i < request->count; i++)
        strings_adopt(&inspection->headers, change_case(cursor_copy(request->headers[i].name), tolower));
    if (binding || is_trapped) {
        inspection->scanner = allocate(sizeof *inspection->scanner);
        inspection->model = model_in_path(path);
    }
    if (binding && binding->key)
        inspection->placeholder = session_placeholder(session, binding->key);
    inspection->takes_no_secrets = binding && binding->takes_no_secrets && session->server->workspace_secrets;
    inspection->has_secret_in_head =
        inspection->takes_no_secrets && find_secrets_in_head(inspection, request);
    if (is_trapped)
        inspection->digest = digest_start();
    if (http_body_of_request(request, &body, NULL) && http_body_has_ended(&body))
        finish_digest(inspection, inspection->body_sha256);
    return inspection;
}

void inspection_note_key(struct inspection *inspection, const char *name)
{
    inspection->key = copy_string(name);
}

static bool is_local(const struct session *session)
{
    return host_is_loopback(&session->target.host) && session_ends_on_loopback(session);
}

/* We cannot see who serves a model of DeepSeek's for another host. */
static bool may_reach_deepseek(const struct inspection *inspection)
{
    const struct model_review *review = &inspection->review;
    bool is_named = inspection->is_for_model
        ? review->names_deepseek
        : cursor_contains_any_case(cursor_of(inspection->model), "deepseek");

    return is_named && !review->excludes_deepseek && (review->uses_cloud || !is_local(inspection->session));
}

/* For the log. `*string` may be NULL. */
static void hide_secrets(const struct inspection *inspection, char **string)
{
    struct strings names = {0};
    struct text text = {0};

    text_add(&text, *string);
    if (workspace_secrets_mask_text(inspection->session->server->workspace_secrets, &text, &names))
        replace_string(string, text_release(&text));
    strings_free(&names);
    text_free(&text);
}

static bool write_record(struct inspection *inspection, enum verdict verdict, enum reason reason,
                         const char *detail)
{
    const struct session *session = inspection->session;
    bool amends = inspection->is_logged,
         is_in_doubt = verdict == VERDICT_ALLOW && may_reach_deepseek(inspection);

    hide_secrets(inspection, &inspection->path);
    hide_secrets(inspection, &inspection->model);
    for (size_t i = 0; i < inspection->fields.count; i++)
        hide_secrets(inspection, &inspection->fields.items[i]);
    inspection->is_logged = true;
    inspection->has_unlogged_model = false;

    const struct rule *rule = reason == REASON_METHOD || reason == REASON_PATH
        ? policy_decide(session->server->policy, &session->target.host, session->target.port).rule
        : NULL;
    return log_request(
        session->server->log,
        &(struct log_verdict){session->id, verdict, session->target.host.name, session->target.port, reason,
                              .rule = rule ? rule->text : NULL, .detail = detail,
                              .source = session->from.source},
        &(struct log_request){.method = inspection->method,
                              .path = inspection->path,
                              .headers = &inspection->headers,
                              .fields = inspection->fields.count ? &inspection->fields : NULL,
                              .model = inspection->model,
                              .other_models = &inspection->review.other_models,
                              .may_reach_deepseek = is_in_doubt,
                              .secrets = &inspection->secrets,
                              .amends = amends,
                              .key = verdict == VERDICT_ALLOW ? inspection->key : NULL,
                              .body_bytes = inspection->body_bytes,
                              .body_sha256 = inspection->body_sha256[0] ? inspection->body_sha256 : NULL});
}

static void send_refusal(struct inspection *inspection, const struct explanation *refusal)
{
    inspection->is_refused = true;
    forwarder_refuse(inspection->forwarder, refusal->status, refusal->message.text);
}

void inspection_refuse(struct inspection *inspection, struct objection objection)
{
    char *subject = cursor_copy(objection.subject);
    struct explanation refusal =
        explain(inspection->session->server, &inspection->session->target, objection.reason, subject);

    /* These are part of what was attempted. Other subjects are in the record, or must not be. */
    bool is_detail = objection.reason == REASON_HOST || objection.reason == REASON_REMOTE_TOOL
        || objection.reason == REASON_UNREADABLE || objection.reason == REASON_MISSING_KEY;
    write_record(inspection, VERDICT_DENY, objection.reason, is_detail ? subject : NULL);
    send_refusal(inspection, &refusal);
    free(subject);
}

/* dsh's add-ons, such as dsh_session_log, share a prefix. Some search services take a key in the body. */
static enum reason object_to_field(const struct inspection *inspection, struct cursor name, const char *value)
{
    if (cursor_equals_any_case(name, "api_key") && inspection->placeholder && value && *value
        && strcmp(value, inspection->placeholder) != 0)
        return REASON_CREDENTIAL;
    if (cursor_equals_any_case(name, "model") && !value && inspection->has_model_field)
        return REASON_TWO_MODELS;
    return cursor_skip_any_case(&name, "dsh_") ? REASON_ADD_ON : REASON_NONE;
}

static void on_field(void *owner, const char *name, const char *value)
{
    struct inspection *inspection = owner;
    enum reason reason = object_to_field(inspection, cursor_of(name), value);

    if (!value && inspection->fields.count < FIELD_LIMIT)
        strings_add(&inspection->fields, name);
    if (value && cursor_equals_any_case(cursor_of(name), "model")) {
        replace_string(&inspection->model, copy_string(value));
        inspection->has_model_field = inspection->has_unlogged_model = true;
    }
    if (reason && inspection->session->verdict == VERDICT_ALLOW && !inspection->is_refused)
        inspection_refuse(inspection, (struct objection){reason, cursor_of(name)});
}

bool inspection_read(struct inspection *inspection, struct cursor content, bool is_last)
{
    if (!inspection->scanner)
        return false;
    if (inspection->digest) {
        digest_add(inspection->digest, content);
        inspection->body_bytes += content.size;
    }
    if (is_last)
        finish_digest(inspection, inspection->body_sha256);
    json_fields_scan(inspection->scanner, content, on_field, inspection);

    /* A body too large or slow to hold may name its model after the first record. */
    bool is_over = json_fields_are_over(inspection->scanner);
    if ((is_over || is_last) && inspection->is_logged && inspection->has_unlogged_model
        && !inspection->is_refused)
        inspection_release(inspection);
    return !is_over;
}

bool inspection_needs_whole_body(const struct inspection *inspection)
{
    return inspection->is_for_model || inspection->takes_no_secrets;
}

/* Only dsh gets its request masked, since only it turns a stand-in in the reply back into the value. Any
 * other program would write that into a file. */
static bool refuses_for_secrets(struct inspection *inspection, struct text *body)
{
    const struct workspace_secrets *secrets = inspection->session->server->workspace_secrets;
    bool is_json = cursor_starts_with(cursor_trim(text_cursor(body)), "{");
    bool is_in_body = (is_json ? workspace_secrets_mask_json
                               : workspace_secrets_mask_text)(secrets, body, &inspection->secrets);
    struct text names = {0};

    if (!inspection->has_secret_in_head
        && (!is_in_body || (is_json && inspection->session->from.source == SOURCE_DSH)))
        return false;
    for (size_t i = 0; i < inspection->secrets.count; i++)
        text_printf(&names, "%s%s", i ? ", " : "", inspection->secrets.items[i]);
    inspection_refuse(inspection, (struct objection){REASON_SECRET, text_cursor(&names)});
    text_free(&names);
    return true;
}

/* A WebSocket carries any number of calls, and we do not read it. */
static void begin_call(struct inspection *inspection, uint64_t size)
{
    struct server *server = inspection->session->server;

    inspection->call_size = size;
    if (inspection->is_websocket && server->limits.tokens)
        inspection_refuse(
            inspection,
            (struct objection){
                REASON_UNREADABLE,
                cursor_of("this run has a limit on tokens, and those in a WebSocket cannot be counted")});
    else if (run_limits_begin_call(server, usage_estimate(size)))
        inspection->is_calling = true;
    else
        inspection_refuse(inspection, (struct objection){REASON_TOKENS});
}

/* The review comes last, so that it sees what will leave. */
void inspection_read_whole(struct inspection *inspection, struct text *body)
{
    const struct session *session = inspection->session;
    struct model_review *review = &inspection->review;

    if (inspection->is_guessed && !inspection->model)
        return;
    if ((inspection->takes_no_secrets && refuses_for_secrets(inspection, body)) || !inspection->is_for_model)
        return;
    model_review(review,
                 &(struct model_request){session->server->policy, &session->target, is_local(session),
                                         cursor_of(inspection->method), cursor_of(inspection->resource),
                                         inspection->is_websocket, body});
    if (review->refusal)
        inspection_refuse(inspection, (struct objection){review->refusal, text_cursor(&review->subject)});
    else if (body->size || inspection->is_websocket || cursor_equals(cursor_of(inspection->method), "POST"))
        begin_call(inspection, usage_request_size(text_cursor(body)));
}

void inspection_release(struct inspection *inspection)
{
    const struct session *session = inspection->session;

    if (session->refusal && session->verdict == VERDICT_ALLOW) {
        inspection->is_logged = true; /* The host cannot be reached, as `close` will say. */
        send_refusal(inspection, session->refusal);
    } else if (session->refusal) {
        write_record(inspection, session->verdict, session->reason, NULL);
        send_refusal(inspection, session->refusal);
    } else if (!write_record(inspection, VERDICT_ALLOW, REASON_NONE,
                             inspection->review.excludes_deepseek ? "DeepSeek was excluded as a provider"
                                                                  : NULL)) {
        inspection_refuse(inspection, (struct objection){REASON_LOG_FAILED});
    }
}

/* 503 and 529 say that the host is overloaded. After other errors of its own, such as a gateway's timeout,
 * the model may have worked. */
void inspection_read_response(struct inspection *inspection, const struct http_head *response)
{
    unsigned status = response->status;

    inspection->is_declined = (status >= 300 && status < 500) || status == 503 || status == 529;
}

/* A request that has no count and no path of a model's, such as one for a model's details, stays off the
 * bill. Under a limit it counts, since the path may be one that we do not know. */
static void end_call(struct inspection *inspection, bool is_whole)
{
    if (!inspection->is_calling)
        return;
    inspection->is_calling = false;

    struct token_usage usage = usage_result(&inspection->usage, inspection->call_size, is_whole);
    bool counts = !inspection->is_refused && !inspection->is_declined
        && (usage.input || usage.output || inspection->is_websocket
            || inspection->session->server->limits.tokens
            || model_path_is_known(cursor_of(inspection->path)));
    run_limits_end_call(inspection->session, usage_estimate(inspection->call_size), inspection->model,
                        counts ? &usage : NULL);
}

void inspection_read_reply(struct inspection *inspection, struct cursor content, bool is_last)
{
    if (inspection->is_calling)
        usage_scan(&inspection->usage, content);
    if (is_last)
        end_call(inspection, true);
}

void inspection_end(struct inspection *inspection)
{
    if (!inspection)
        return;
    end_call(inspection, false);
    finish_digest(inspection, (char[DIGEST_HEX_SIZE]){0});
    if (!inspection->is_logged && inspection->session->verdict == VERDICT_TRAP)
        write_record(inspection, VERDICT_TRAP, inspection->session->reason, NULL);
    else if (!inspection->is_logged)
        write_record(inspection, VERDICT_DENY, REASON_INCOMPLETE, NULL);
    strings_free(&inspection->headers);
    strings_free(&inspection->fields);
    strings_free(&inspection->secrets);
    model_review_free(&inspection->review);
    free(inspection->method);
    free(inspection->resource);
    free(inspection->path);
    free(inspection->model);
    free(inspection->key);
    free(inspection->placeholder);
    free(inspection->scanner);
    free(inspection);
}
