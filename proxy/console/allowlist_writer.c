#include "proxy/console/allowlist_writer.h"

#include <signal.h>
#include <string.h>

#include "lib/base/file.h"
#include "lib/base/memory.h"
#include "lib/base/suggestion.h"
#include "lib/base/text.h"
#include "lib/policy/edit.h"
#include "lib/process/helper.h"

#define HAS_ENDED "the process that edits the allowlist has ended; edit the file, or start again"

struct allowlist_writer {
    struct helper helper;
    struct event *readable; /* pending while an order is out */
    void (*on_done)(void *owner, const cJSON *outcome);
    void *owner;
};

static const struct {
    const char *name;
    enum edit_action action;
    struct edit_options options;
} actions[] = {
    {"allow", EDIT_ALLOW},
    {"allow-private", EDIT_ALLOW, {.is_private = true}},
    {"allow-read-only", EDIT_ALLOW, {.is_read_only = true}},
    {"deny", EDIT_DENY},
    {"trap", EDIT_TRAP},
    {"remove", EDIT_REMOVE},
    {"undo", EDIT_REMOVE}, /* names its rule as the removal did */
};

static bool read_order(const cJSON *order, struct edit *edit, struct error *error)
{
    const char *pasted = json_string(order, "pasted");
    struct endpoint target;
    size_t row = 0;

    while (!cursor_equals(cursor_of(json_string(order, "action")), actions[row].name))
        if (++row == COUNT_OF(actions))
            return fail(error, "the action is one of allow, deny, trap and remove");
    edit->action = actions[row].action;
    edit->options = actions[row].options;
    edit->list = json_string(order, "list");
    edit->occurrence = json_count(order, "occurrence");
    if (pasted)
        return edit_add_pasted(edit, cursor_of(pasted), error);
    if (!endpoint_parse(cursor_of(json_string(order, "target")), 0, &target, error))
        return false;
    edit_add_endpoint(edit, &target);
    return true;
}

/* Another page may have made another edit since. */
static bool undo(struct edit *edit, const struct edit *last, const char *path, struct error *error)
{
    if (last->action != EDIT_REMOVE || !last->after.size
        || strcmp(last->items[0].name, edit->items[0].name) != 0)
        return fail(error, "only the last edit can be undone, if it was a removal; add the rule again");
    strings_printf(&edit->notes, "put %s back", edit->items[0].name);
    return edit_undo(last, path, error);
}

/* Signals that are meant for the proxy may reach its whole service. The writer ends when the proxy does. */
static void write_edits(void *path, int channel)
{
    static const int signals[] = {SIGHUP, SIGINT, SIGTERM, SIGUSR1};
    struct edit last = {0};

    for (size_t i = 0; i < COUNT_OF(signals); i++)
        signal(signals[i], SIG_IGN);
    for (struct message order; (order = message_receive(channel, PROXY_TO_ALLOWLIST_WRITER)).type;
         message_free(&order)) {
        bool undoes = cursor_equals(cursor_of(json_string(order.body, "action")), "undo");
        struct edit edit = {.scope = suggestion_default_scope};
        struct error error;

        if (read_order(order.body, &edit, &error)
            && (undoes ? undo(&edit, &last, path, &error) : edit_apply(&edit, path, &error))) {
            MESSAGE_SEND(channel, MESSAGE_EDITED, with_texts("notes", &edit.notes));
            edit_free(&last);
            last = edit;
        } else {
            message_send_outcome(channel, false, &error);
            edit_free(&edit);
        }
    }
    edit_free(&last);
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
                      with_text("pasted", order->pasted), with_text("target", order->target),
                      with_text("list", order->list), with_count("occurrence", order->occurrence)))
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
