#include "proxy/session/refusal_notes.h"

enum { NOTE_LIMIT = 8 };

static void add_remedy(struct text *note, const struct refused_attempt *attempt, const struct server *server)
{
    struct suggestion_scope scope = server_scope(server);
    struct text cure = {0};
    enum remedy remedy = remedy_add(&cure, attempt, &scope);

    if (remedy == REMEDY_ADVICE)
        text_printf(note, " The way out: %s.", text_string(&cure));
    else if (remedy)
        text_printf(note, " The user can run this outside the box: %s%s", text_string(&cure),
                    remedy_may_need_private(attempt) ? " (with --private, if it is on their own network)"
                                                     : "");
    text_free(&cure);
}

static void on_refusal(void *owner, enum source source, const struct refused_attempt *attempt)
{
    struct server *server = owner;
    struct strings *notes = &server->refusal_notes;
    struct text note = {0};
    struct endpoint target = {.port = attempt->port};
    char name[ENDPOINT_TEXT_SIZE];

    if (source != SOURCE_COMMAND || notes->count == NOTE_LIMIT)
        return;
    text_add(&note, "The box refused ");
    if (host_parse(cursor_of(attempt->host), &target.host, NULL))
        text_add(&note, endpoint_format(&target, name));
    else if (remedy_is_for_listening(attempt))
        text_add(&note, "a server");
    else if (attempt->port)
        text_printf(&note, "a connection to port %u", attempt->port);
    else
        text_add(&note, "a connection");
    text_add(&note, ": ");
    remedy_add_cause(&note, attempt);
    text_add(&note, ".");
    add_remedy(&note, attempt, server);
    if (!strings_contain(notes, text_string(&note)))
        strings_add(notes, text_string(&note));
    text_free(&note);
}

void refusal_notes_start(struct server *server)
{
    log_watch_refusals(server->log, on_refusal, server);
}

void refusal_notes_take(struct server *server, struct text *json)
{
    struct suggestion_scope scope = server_scope(server);
    struct text command = {0};

    text_add(json, "{\"notes\":[");
    for (size_t i = 0; i < server->refusal_notes.count; i++) {
        text_add(json, i ? "," : "");
        text_add_json(json, cursor_of(server->refusal_notes.items[i]));
    }
    suggestion_add(&command, &scope, "allow", "localhost:PORT", NULL);
    text_add(json, "],\"allowLocal\":");
    text_add_json(json, text_cursor(&command));
    text_add(json, "}");
    text_free(&command);
    strings_free(&server->refusal_notes);
    server->refusal_notes = (struct strings){0};
}
