#include "launcher/approvals/question.h"

#include <string.h>
#include <unistd.h>

#include "launcher/permissions/listing.h"
#include "launcher/sandbox/listener.h"
#include "lib/base/memory.h"
#include "lib/ipc/message.h"
#include "lib/log/member.h"
#include "lib/process/process.h"

#define NO_PROXY "the user cannot be asked: no proxy runs"

static const struct {
    const char *answer, *meaning;
} refusals[] = {
    {"deny", "the user said no. Do not try another way"},
    {"timeout", "the user did not answer in time"},
    {"unasked",
     "nobody can be asked in this run; the user can start it with --ask, or allow this in "
     "permissions.yaml"},
    {"flood", "too many questions are waiting already"},
    {"too_long", "it is too long to show to the user; split it up"},
};

int question_open_channel(int proxy_channel, struct error *error)
{
    int ends[2];

    if (!process_channel(ends, error))
        return -1;
    if (!(MESSAGE_SEND(proxy_channel, MESSAGE_APPROVALS, with_fd(ends[1])) || fail(error, NO_PROXY))
        || !listener_await_receipt(proxy_channel, error))
        descriptor_close(&ends[0]);
    close(ends[1]);
    return ends[0];
}

static bool is_plain(uint8_t byte)
{
    return byte && strchr("abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789_-+./:,@", byte);
}

static void add_word(struct text *text, const char *word)
{
    if (*word && cursor_is_all(cursor_of(word), is_plain))
        text_add(text, word);
    else
        text_add_shell_word(text, cursor_of(word));
}

char *question_show_command(const struct boundary *boundary, const struct strings *words, const char *folder)
{
    bool is_line =
        words->count == 3 && strcmp(words->items[0], "bash") == 0 && strcmp(words->items[1], "-c") == 0;
    struct text shown = {0};

    if (strcmp(folder, boundary->workspace) != 0) {
        text_add(&shown, "cd ");
        add_word(&shown, folder);
        text_add(&shown, "\n");
    }
    text_add(&shown, is_line ? words->items[2] : "");
    for (size_t i = 0; !is_line && i < words->count; i++) {
        text_add(&shown, i ? " " : "");
        add_word(&shown, words->items[i]);
    }
    return text_release(&shown);
}

static void add_rule(struct text *text, const struct permission_rule *rule, const char *subject)
{
    if (rule->kind == SUBJECT_PATH) {
        text_add(text, "any command may ");
        right_names_add(text, rule->rights[PERMISSION_ALLOW]);
        text_printf(text,
                    strcmp(subject, "./") == 0 ? " anything in the whole workspace (%s)"
                                               : " %s and anything in it",
                    subject);
        return;
    }
    text_printf(text,
                rule->kind == SUBJECT_TOOL                ? "the tool %s, with any arguments,"
                    : strcmp(subject, EVERY_COMMAND) == 0 ? "any command (%s)"
                                                          : "any line that holds %s, and all else on it,",
                subject);
    text_add(text,
             rule->rights[PERMISSION_ALLOW] == RIGHT_RUN           ? " may run"
                 : rule->rights[PERMISSION_ALLOW] == RIGHT_NETWORK ? " may use the network"
                                                                   : " may run and use the network");
}

/* The subject is "./build", or for several "./build (delete); git push (run, network)". */
bool question_ask(int channel, uint64_t id, const struct boundary *boundary, const struct permissions *asked,
                  const char *shown, struct error *error)
{
    struct text action = {0}, subject = {0}, always = {0};
    unsigned rights = 0;

    text_add(&always, "in this workspace, in this run and all later ones, ");
    for (size_t i = 0; i < asked->count; i++) {
        const struct permission_rule *rule = &asked->rules[i];
        char *name = permissions_spell(boundary, rule);

        rights |= rule->rights[PERMISSION_ALLOW];
        text_printf(&subject, "%s%s", i ? "; " : "",
                    strcmp(name, EVERY_COMMAND) == 0 ? "this command" : name);
        if (asked->count > 1) {
            text_add(&subject, " (");
            right_names_add(&subject, rule->rights[PERMISSION_ALLOW]);
            text_add(&subject, ")");
        }
        text_add(&always, i ? "; " : "");
        add_rule(&always, rule, name);
        free(name);
    }
    right_names_add(&action, rights);

    /* An "always" that cannot be put in full is not offered. */
    bool is_sent = (cursor_is_utf8(cursor_of(shown)) && cursor_is_utf8(text_cursor(&subject)))
        || fail(error, "it needs approval, and the user cannot be shown a name that is not UTF-8");
    if (is_sent)
        is_sent = MESSAGE_SEND(channel, MESSAGE_ASK, with_count("id", id),
                               with_text("action", text_string(&action)),
                               with_text("subject", text_string(&subject)), with_text("command", shown),
                               with_text("always", always.size <= MEMBER_STRING_LIMIT ? always.data : NULL))
            || fail(error, NO_PROXY);
    text_free(&action);
    text_free(&subject);
    text_free(&always);
    return is_sent;
}

const char *question_read_answer(const char *answer)
{
    if (cursor_equals(cursor_of(answer), "once") || cursor_equals(cursor_of(answer), "always"))
        return NULL;
    for (size_t i = 0; i < COUNT_OF(refusals); i++)
        if (cursor_equals(cursor_of(answer), refusals[i].answer))
            return refusals[i].meaning;
    return "the user could not be asked";
}
