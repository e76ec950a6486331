#include "launcher/permissions/question.h"

#include <string.h>
#include <unistd.h>

#include "launcher/permissions/load.h"
#include "launcher/sandbox/listener.h"
#include "lib/base/memory.h"
#include "lib/ipc/message.h"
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

/* The box must not learn where a link that it cannot see leads, so a program is named only if PATH has it. */
static char *name_for_agent(const struct boundary *boundary, const struct permission_rule *rule)
{
    struct programs programs = {boundary};
    struct strings paths = {0};
    bool is_known =
        rule->rights[PERMISSION_ALLOW] != RIGHT_EXECUTE || boundary_is_writable(boundary, rule->subject);

    if (!is_known)
        programs_find(&programs, path_name(rule->subject), &paths);
    is_known |= strings_contain(&paths, rule->subject);
    strings_free(&paths);
    programs_free(&programs);
    return is_known ? permissions_spell(boundary, rule) : copy_string("a program that is not on PATH");
}

/* "delete for ./build; run, network for git push" */
static void add_grants(struct text *text, const struct required_rights *required,
                       char *(*name)(const struct boundary *, const struct permission_rule *))
{
    for (size_t i = 0; i < required->asked.count; i++) {
        const struct permission_rule *rule = &required->asked.rules[i];
        char *subject = name(required->boundary, rule);

        text_add(text, i ? "; " : "");
        right_names_add(text, rule->rights[PERMISSION_ALLOW]);
        text_printf(text, " for %s", strcmp(subject, EVERY_COMMAND) == 0 ? "any command" : subject);
        free(subject);
    }
}

/* "./build", or for several "./build (delete); git push (run, network)". */
static void add_subjects(struct text *text, const struct required_rights *required)
{
    for (size_t i = 0; i < required->asked.count; i++) {
        const struct permission_rule *rule = &required->asked.rules[i];
        char *subject = permissions_spell(required->boundary, rule);

        text_printf(text, "%s%s", i ? "; " : "",
                    strcmp(subject, EVERY_COMMAND) == 0 ? "this command" : subject);
        if (required->asked.count > 1) {
            text_add(text, " (");
            right_names_add(text, rule->rights[PERMISSION_ALLOW]);
            text_add(text, ")");
        }
        free(subject);
    }
}

bool question_ask(int channel, uint64_t id, const struct required_rights *required, const char *shown,
                  struct error *error)
{
    struct text action = {0}, subject = {0}, always = {0};
    unsigned rights = 0;

    for (size_t i = 0; i < required->asked.count; i++)
        rights |= required->asked.rules[i].rights[PERMISSION_ALLOW];
    right_names_add(&action, rights);
    add_subjects(&subject, required);
    text_add(&always, "allow ");
    add_grants(&always, required, permissions_spell);

    bool is_sent = (cursor_is_utf8(cursor_of(shown)) && cursor_is_utf8(text_cursor(&subject)))
        || fail(error, "it needs approval, and the user cannot be shown a name that is not UTF-8");
    if (is_sent)
        is_sent = MESSAGE_SEND(channel, MESSAGE_ASK, with_count("id", id),
                               with_text("action", text_string(&action)),
                               with_text("subject", text_string(&subject)), with_text("command", shown),
                               with_text("always", text_string(&always)))
            || fail(error, NO_PROXY);
    text_free(&action);
    text_free(&subject);
    text_free(&always);
    return is_sent;
}

void question_withdraw(int channel, uint64_t id)
{
    MESSAGE_SEND(channel, MESSAGE_WITHDRAW, with_count("id", id));
}

enum answer question_read_answer(const cJSON *message, const struct required_rights *required,
                                 struct error *error)
{
    struct cursor answer = cursor_of(json_string(message, "answer"));
    const char *meaning = "the user could not be asked";
    struct text grants = {0};

    if (cursor_equals(answer, "once"))
        return ANSWER_ONCE;
    if (cursor_equals(answer, "always"))
        return ANSWER_ALWAYS;
    for (size_t i = 0; i < COUNT_OF(refusals); i++)
        if (cursor_equals(answer, refusals[i].answer))
            meaning = refusals[i].meaning;
    add_grants(&grants, required, name_for_agent);
    fail(error, "it needs approval (%.600s), and %s", text_string(&grants), meaning);
    text_free(&grants);
    return ANSWER_NO;
}
