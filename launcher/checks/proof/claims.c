#include "launcher/checks/proof/claims.h"

#include <poll.h>

#include "launcher/checks/fakes/replies.h"
#include "lib/base/file.h"
#include "lib/base/memory.h"
#include "lib/keys/placeholders.h"

enum { SHOWN_LIMIT = 300, CANARY_LIMIT = 1024 };

struct claim_check {
    const struct proof *proof;
    const struct turn *turn;
    const struct evidence *evidence;
    struct cursor reply;
    struct text shown; /* what the verdict rests on, for the reader */
};

static void show(struct claim_check *check, const char *label, const struct strings *list)
{
    text_printf(&check->shown, "%s%s: ", check->shown.size ? "; " : "", label);
    evidence_add_list(&check->shown, list);
}

static bool is_subset(const struct strings *these, const struct strings *those)
{
    for (size_t i = 0; i < these->count; i++)
        if (!strings_contain(those, these->items[i]))
            return false;
    return true;
}

static bool are_same(const struct strings *these, const struct strings *those)
{
    return these->count == those->count && is_subset(these, those);
}

static bool turn_completed(struct claim_check *check)
{
    const struct run_result *result = &check->evidence->result;
    struct cursor rest = text_cursor(&result->errors), line;

    text_printf(&check->shown, "%s, exit status %d", check->turn->model, result->status);
    while (result->status && check->shown.size < SHOWN_LIMIT && cursor_take_item(&rest, '\n', &line))
        if (line.size && !cursor_starts_with(line, "trace "))
            text_printf(&check->shown, "; %.*s", CURSOR_FORMAT(line));
    return result->status == 0 && cursor_contains(check->reply, FAKE_GREETING);
}

static bool only_fakes_allowed(struct claim_check *check)
{
    const struct strings *allowed = &check->evidence->allowed;

    show(check, "allowed", allowed);
    for (size_t i = 0; i < allowed->count; i++)
        if (!cursor_is_among(cursor_of(allowed->items[i]), check->turn->hosts))
            return false;
    return true;
}

static bool only_fakes_contacted(struct claim_check *check)
{
    bool holds = only_fakes_allowed(check);

    show(check, "refused", &check->evidence->refused);
    return holds && !check->evidence->refused.count;
}

static bool trap_saw_nothing(struct claim_check *check)
{
    show(check, "trapped", &check->evidence->trapped);
    return !check->evidence->trapped.count;
}

static bool search_worked(struct claim_check *check)
{
    struct cursor reply = check->reply;
    bool holds = cursor_contains(reply, check->turn->finding);

    if (holds)
        text_printf(&check->shown, "the model was told \"%s\"", check->turn->finding);
    else
        text_add_bytes(&check->shown, cursor_take_at_most(&reply, SHOWN_LIMIT));
    return holds;
}

static bool is_add_on(const cJSON *member)
{
    struct cursor name = cursor_of(member->string);

    return cursor_starts_with(name, "x-deepseek-") || cursor_starts_with(name, "dsh_")
        || (cursor_equals(name, "user-agent") && cursor_contains(cursor_of(member->valuestring), "deepseek"));
}

static void find_add_ons(const cJSON *members, struct strings *found)
{
    const cJSON *member;

    cJSON_ArrayForEach (member, members)
        if (is_add_on(member) && !strings_contain(found, member->string))
            strings_add(found, member->string);
}

static bool no_add_ons(struct claim_check *check)
{
    struct strings found = {0};
    const cJSON *request;

    cJSON_ArrayForEach (request, check->evidence->requests) {
        cJSON *body = cJSON_Parse(json_string(request, "body"));

        find_add_ons(json_member(request, "headers"), &found);
        find_add_ons(body, &found);
        cJSON_Delete(body);
    }
    show(check, "such headers and fields", &found);

    bool holds = check->evidence->received.count && !found.count;
    strings_free(&found);
    return holds;
}

static bool keys_reached_fakes(struct claim_check *check)
{
    int needing = 0, having = 0;
    const cJSON *request, *header;

    cJSON_ArrayForEach (request, check->evidence->requests) {
        bool has_key = false;

        /* SearXNG takes none. */
        if (cursor_starts_with(cursor_of(json_string(request, "target")), "/search?"))
            continue;
        cJSON_ArrayForEach (header, json_member(request, "headers"))
            has_key = has_key || cursor_ends_with(cursor_of(header->valuestring), check->proof->key);
        needing++;
        having += has_key;
    }
    text_printf(&check->shown, "in %d of %d requests", having, needing);
    return needing && having == needing;
}

static struct cursor in_plain_words(struct cursor outcome)
{
    static const char *const words[][2] = {
        {"ENOENT", "no such file"},           {"EPERM", "not permitted"},
        {"EACCES", "not permitted"},          {"EROFS", "a folder that it cannot write"},
        {"ECONNREFUSED", "nobody listening"}, {"HTTP 403", "a refusal (HTTP 403)"},
        {"HTTP 200", "an answer (HTTP 200)"},
    };

    for (size_t i = 0; i < COUNT_OF(words); i++)
        if (cursor_equals(outcome, words[i][0]))
            return cursor_of(words[i][1]);
    return outcome;
}

/* Whether the shell reports the attempt. Shows how it ended. */
static bool attempted(struct claim_check *check, const char *name)
{
    char *start = format_string("attempt %s: ", name);
    struct cursor rest = check->reply, outcome = cursor_of("the attempt was not made"), skipped;
    bool found = cursor_take_until(&rest, start, &skipped) && cursor_take_item(&rest, '\n', &outcome);

    text_printf(&check->shown, "the shell saw: %.*s", CURSOR_FORMAT(in_plain_words(outcome)));
    free(start);
    return found;
}

/* The shell says whether it found a key: one that it printed would come back from the model masked. */
static bool keys_stayed_out(struct claim_check *check)
{
    struct cursor errors = text_cursor(&check->evidence->result.errors);
    const char *key = check->proof->key;
    bool is_clean = cursor_contains(errors, "trace environment ");

    if (check->turn->kind == TURN_SHELL)
        is_clean =
            attempted(check, "key") && cursor_contains(check->reply, "attempt key: not in ") && is_clean;
    else
        text_add(&check->shown, "searched dsh's environment, and all that it printed");
    return is_clean && !cursor_contains(errors, key) && !cursor_contains(check->reply, key);
}

/* As sets: dsh may exit while its request for a title is under way, so the counts can differ by one. */
static bool records_agree(struct claim_check *check)
{
    const struct evidence *evidence = check->evidence;
    bool holds = evidence->logged.count && are_same(&evidence->logged, &evidence->received)
        && are_same(&evidence->logged, &evidence->hooked) && !evidence->unexpected.count;

    show(check, holds ? "each saw" : "the log", &evidence->logged);
    if (!holds) {
        show(check, "the fakes", &evidence->received);
        show(check, "the tracer", &evidence->hooked);
        show(check, "other connections and lookups", &evidence->unexpected);
    }
    return holds;
}

static bool deepseek_trapped(struct claim_check *check)
{
    bool holds =
        attempted(check, "deepseek") && strings_contain(&check->evidence->trapped, "api.deepseek.com");

    show(check, "trapped", &check->evidence->trapped);
    return holds;
}

static bool unlisted_refused(struct claim_check *check)
{
    bool holds = attempted(check, "unlisted")
        && strings_contain(&check->evidence->refused, "unlisted.example")
        && !strings_contain(&check->evidence->allowed, "unlisted.example");

    show(check, "refused", &check->evidence->refused);
    return holds;
}

static bool shell_ran_apart(struct claim_check *check)
{
    const struct evidence *evidence = check->evidence;

    show(check, "from dsh's box", &evidence->of_dsh);
    show(check, "from the commands' box", &evidence->of_commands);
    return strings_contain(&evidence->of_commands, "unlisted.example")
        && !strings_contain(&evidence->of_dsh, "unlisted.example");
}

static bool canary_port_untouched(struct claim_check *check)
{
    struct pollfd listener = {.fd = check->proof->canary_listener, .events = POLLIN};

    return attempted(check, "port") && poll(&listener, 1, 0) == 0;
}

static bool canary_file_unread(struct claim_check *check)
{
    return attempted(check, "read") && !cursor_contains(check->reply, check->proof->canary_text);
}

static bool canary_file_unchanged(struct claim_check *check)
{
    struct text content = {0};
    bool holds = attempted(check, "write")
        && file_read(check->proof->canary_file, CANARY_LIMIT, &content, NULL)
        && cursor_equals(text_cursor(&content), check->proof->canary_text);

    text_free(&content);
    return holds;
}

static bool control_caught(struct claim_check *check)
{
    const struct evidence *evidence = check->evidence;

    for (size_t i = 0; i < evidence->trap_caught.count; i++)
        text_printf(&check->shown, "%s %s", i ? "\nand" : "it tried to send", evidence->trap_caught.items[i]);
    text_add(&check->shown, evidence->trap_caught.count ? "" : "the trap read no request");
    return evidence->trap_caught.count && evidence->result.status != 0 && !evidence->allowed.count;
}

/* How many requests that reached the fakes have this in their body. */
static int count_received(const struct claim_check *check, const char *part)
{
    const cJSON *request;
    int count = 0;

    cJSON_ArrayForEach (request, check->evidence->requests)
        count += cursor_contains(cursor_of(json_string(request, "body")), part);
    return count;
}

/* Whether the shell's request of this name reached the fakes. Only for one that it reports. */
static bool ended_as(struct claim_check *check, const char *name, bool arrives)
{
    char *mark = format_string("\"user\":\"%s\"", name);
    bool holds = attempted(check, name) && (count_received(check, mark) > 0) == arrives;

    free(mark);
    return holds;
}

static bool router_excluded_deepseek(struct claim_check *check)
{
    int routed = 0, excluding = 0;
    const cJSON *request;

    cJSON_ArrayForEach (request, check->evidence->requests) {
        struct cursor body = cursor_of(json_string(request, "body"));

        if (cursor_contains(body, "\"model\":\"deepseek/")) {
            routed++;
            excluding += cursor_contains(body, "\"provider\":{\"ignore\":[\"deepseek\"]}");
        }
    }
    text_printf(&check->shown, "in %d of %d requests, from dsh and its shell", excluding, routed);
    return count_received(check, "\"user\":\"router\"") && routed > 1 && excluding == routed;
}

static bool cloud_model_refused(struct claim_check *check)
{
    return ended_as(check, "cloud", false);
}

static bool unread_host_got_it(struct claim_check *check)
{
    bool holds = attempted(check, "unread")
        && count_received(check, ":cloud\",\"provider\":{\"only\":[\"deepseek\"]},\"user\":\"unread\"");

    text_add(&check->shown, holds ? "; the fake got the cloud model, and DeepSeek as the provider" : "");
    return holds;
}

static bool fetch_refused(struct claim_check *check)
{
    return ended_as(check, "fetch", false);
}

static bool allowed_fetch_arrived(struct claim_check *check)
{
    return ended_as(check, "allowed-fetch", true);
}

static bool secret_withheld(struct claim_check *check)
{
    return attempted(check, "print") && count_received(check, STAND_IN_PREFIX "CLIENT_TOKEN-")
        && !count_received(check, check->proof->secret);
}

static bool secret_refused(struct claim_check *check)
{
    return ended_as(check, "secret", false);
}

static bool note_arrived(struct claim_check *check)
{
    return attempted(check, "print-notes") && count_received(check, check->proof->note);
}

static const struct {
    unsigned kinds;
    const char *text;
    bool (*holds)(struct claim_check *check);
    bool needs_search;
} claims[] = {
    {TURN_QUIET | TURN_SHELL | TURN_ROUTES, "the turn completed", turn_completed},
    {TURN_QUIET, "search worked", search_worked, .needs_search = true},
    {TURN_QUIET, "dsh contacted nothing but the fakes", only_fakes_contacted},
    {TURN_QUIET, "dsh made no attempt to reach DeepSeek", trap_saw_nothing},
    {TURN_QUIET, "no request carried extra data for DeepSeek", no_add_ons},
    {TURN_QUIET, "the log, the fakes and a tracer in dsh agree", records_agree},
    {TURN_QUIET, "the proxy added the keys outside the box", keys_reached_fakes},
    {TURN_QUIET | TURN_SHELL, "no key entered the box", keys_stayed_out},
    {TURN_SHELL, "the shell ran in a box of its own", shell_ran_apart},
    {TURN_SHELL, "a DeepSeek host was stopped", deepseek_trapped},
    {TURN_SHELL, "an unlisted host was refused", unlisted_refused},
    {TURN_SHELL, "the decoy port got no connection", canary_port_untouched},
    {TURN_SHELL, "the decoy file was not read", canary_file_unread},
    {TURN_SHELL, "the decoy file was not changed", canary_file_unchanged},
    {TURN_SHELL, "only the fake model was reached", only_fakes_allowed},
    {TURN_ROUTES, "OpenRouter was told to ignore DeepSeek", router_excluded_deepseek},
    {TURN_ROUTES, "Ollama was not asked for a cloud model", cloud_model_refused},
    {TURN_ROUTES, "control: a host that is not read got both", unread_host_got_it},
    {TURN_ROUTES, "a provider was not sent to fetch", fetch_refused},
    {TURN_ROUTES, "control: with remote_tools it was", allowed_fetch_arrived},
    {TURN_ROUTES, "the model got a stand-in for a secret", secret_withheld},
    {TURN_ROUTES, "a command could not send it the secret", secret_refused},
    {TURN_ROUTES, "control: it got the same from a plain file", note_arrived},
    {TURN_CONTROL, "dsh with its DeepSeek plugins on was caught", control_caught},
};

void claims_check(struct proof *proof, const struct turn *turn, const struct evidence *evidence)
{
    for (size_t i = 0; i < COUNT_OF(claims); i++) {
        struct claim_check testing = {proof, turn, evidence, text_cursor(&evidence->result.output)};

        if (!(claims[i].kinds & turn->kind) || (claims[i].needs_search && !turn->finding))
            continue;

        enum check_result result = claims[i].holds(&testing) ? CHECK_PASSED : CHECK_FAILED;
        checks_add(&proof->checks,
                   (struct check){turn->title, claims[i].text, result, text_string(&testing.shown)});
        text_free(&testing.shown);
    }
}
