#include "proxy/console/allowlist_writer.h"

#include <signal.h>

#include "lib/base/file.h"
#include "lib/base/memory.h"
#include "lib/base/text.h"
#include "lib/policy/edit.h"
#include "lib/process/helper.h"

#define HAS_ENDED "the process that edits the allowlist has ended; use airlock-proxy allow, or start again"

struct allowlist_writer {
    struct helper helper;
    struct event *readable; /* pending while an order is out */
    void (*on_done)(void *owner, const cJSON *outcome);
    void *owner;
};

static const char *const action_names[] = {
    [EDIT_DENY] = "deny", [EDIT_TRAP] = "trap", [EDIT_ALLOW] = "allow", [EDIT_REMOVE] = "remove"};

static bool read_order(const cJSON *order, struct edit *edit, struct error *error)
{
    const char *pasted = json_string(order, "pasted");
    struct endpoint target;
    size_t action = 0;

    while (!cursor_equals(cursor_of(json_string(order, "action")), action_names[action]))
        if (++action == COUNT_OF(action_names))
            return fail(error, "the action is one of allow, deny, trap and remove");
    edit->action = (enum edit_action)action;
    if (pasted)
        return edit_add_pasted(edit, cursor_of(pasted), error);
    if (!endpoint_parse(cursor_of(json_string(order, "target")), 0, &target, error))
        return false;
    edit_add_endpoint(edit, &target);
    return true;
}

/* Signals that are meant for the proxy may reach its whole service. The writer ends when the proxy does. */
static void write_edits(void *path, int channel)
{
    static const int signals[] = {SIGHUP, SIGINT, SIGTERM, SIGUSR1};

    for (size_t i = 0; i < COUNT_OF(signals); i++)
        signal(signals[i], SIG_IGN);
    for (struct message order; (order = message_receive(channel, PROXY_TO_ALLOWLIST_WRITER)).type;
         message_free(&order)) {
        struct edit edit = {0};
        struct error error;

        if (read_order(order.body, &edit, &error) && edit_apply(&edit, path, &error))
            MESSAGE_SEND(channel, MESSAGE_EDITED, with_texts("notes", &edit.notes));
        else
            message_send_outcome(channel, false, &error);
        edit_free(&edit);
    }
}

/* It can open no file but those in the allowlist's folder. */
struct allowlist_writer *allowlist_writer_start(const struct server_settings *settings, struct error *error)
{
    char *path = (char *)settings->rules.path, *resolved = realpath(path, NULL);
    char *folder = folder_of(resolved ? resolved : path);
    struct allowlist_writer *writer = allocate(sizeof *writer);

    if (settings->rules.may_be_missing)
        BEST_EFFORT(folder_make(folder, NULL));

    char *real_folder = realpath(folder, NULL);
    struct confinement confinement = {settings->places->home,
                                      .writable = {&real_folder, real_folder != NULL}};
    if (!helper_start(
            &writer->helper,
            &(struct helper_task){write_edits, path, .confinement = &confinement, .keeps_variables = true},
            error)) {
        free(writer);
        writer = NULL;
    }
    free(real_folder);
    free(folder);
    free(resolved);
    return writer;
}

/* A path or a cut message need not be UTF-8, and a page takes nothing else. */
static cJSON *create_sentence(const char *sentence)
{
    struct text printable = {0};

    text_add_printable(&printable, cursor_of(sentence));

    cJSON *string = cJSON_CreateString(text_string(&printable));
    text_free(&printable);
    return string;
}

static void on_readable(evutil_socket_t channel, short what, void *owner)
{
    struct allowlist_writer *writer = owner;
    cJSON *outcome = cJSON_CreateObject(), *notes = cJSON_AddArrayToObject(outcome, "notes");
    const cJSON *note;
    struct message answer;
    struct error error;

    if (!message_expect(channel, ALLOWLIST_WRITER_TO_PROXY, MESSAGE_EDITED, &answer, HAS_ENDED, &error))
        cJSON_AddItemToObject(outcome, "failure", create_sentence(error.text));
    cJSON_ArrayForEach (note, json_member(answer.body, "notes"))
        cJSON_AddItemToArray(notes, create_sentence(note->valuestring));
    writer->on_done(writer->owner, outcome);
    cJSON_Delete(outcome);
    message_free(&answer);
}

void allowlist_writer_watch(struct allowlist_writer *writer, struct event_base *loop,
                            void (*on_done)(void *owner, const cJSON *outcome), void *owner)
{
    writer->readable = event_new(loop, writer->helper.channel, EV_READ, on_readable, writer);
    writer->on_done = on_done;
    writer->owner = owner;
}

bool allowlist_writer_is_busy(const struct allowlist_writer *writer)
{
    return event_pending(writer->readable, EV_READ, NULL);
}

bool allowlist_writer_place(struct allowlist_writer *writer, const struct allowlist_writer_order *order,
                            struct error *error)
{
    if (!MESSAGE_SEND(writer->helper.channel, MESSAGE_EDIT, with_text("action", order->action),
                      with_text("pasted", order->pasted), with_text("target", order->target)))
        return fail(error, HAS_ENDED);
    event_add(writer->readable, NULL);
    return true;
}

void allowlist_writer_free(struct allowlist_writer *writer)
{
    if (!writer)
        return;
    if (writer->readable)
        event_free(writer->readable);
    helper_end(&writer->helper);
    free(writer);
}
