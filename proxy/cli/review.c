#include <string.h>

#include "lib/base/memory.h"
#include "lib/log/store.h"
#include "lib/log/tally.h"
#include "lib/log/wording.h"
#include "lib/policy/pattern.h"
#include "proxy/cli/allowlist.h"

/* The refusals that one answer would settle: the same host on 80 and on 443 is one. */
struct refusal {
    char *name; /* the rule to add, or the host as logged, which may be hostile */
    const char *reason;
    uint64_t count;
    bool can_allow, is_private;
};

struct review {
    struct refusal **refusals;
    size_t count;
    struct table by_subject;
};

/* Judges by today's rules, so that what has since been allowed or denied is not asked about. Fails for what
 * is allowed by now. */
static bool assess(const struct policy *policy, const struct tally_row *row, struct refusal *refusal)
{
    struct endpoint target = {.port = row->port};
    enum reason reason = row->outcome == OUTCOME_DIRECT ? REASON_UNLISTED : reason_named(row->reason);
    bool is_unlisted = reason == REASON_UNLISTED, is_private = reason == REASON_PRIVATE;
    char rule[PATTERN_TEXT_SIZE];
    struct text name = {0};

    *refusal =
        (struct refusal){.reason = is_unlisted ? reason_name(reason) : row->reason, .is_private = is_private};
    if ((is_unlisted || is_private) && row->port && host_parse(cursor_of(row->host), &target.host, NULL)) {
        struct decision now = policy_decide(policy, &target.host, target.port);

        if (now.verdict == VERDICT_ALLOW && (is_unlisted || now.rule->is_private))
            return false;
        refusal->can_allow = now.verdict == VERDICT_ALLOW || !now.rule;
        if (!refusal->can_allow)
            refusal->reason = reason_name(now.reason);
        /* Only a rule that names the port outranks one that does. */
        text_add(&name,
                 now.rule && now.rule->port ? endpoint_format(&target, rule)
                                            : pattern_suggest(&target, rule));
    } else {
        wording_add_target(&name,
                           cursor_of(*row->host         ? row->host
                                         : row->is_rest ? "(other hosts)"
                                                        : "(no host)"),
                           row->port);
    }
    refusal->name = text_release(&name);
    return true;
}

static void add_row(struct review *review, const struct policy *policy, const struct tally_row *row)
{
    struct refusal assessed;

    /* With a rule, the proxy would have caught a direct attempt. */
    if ((row->outcome != OUTCOME_REFUSED && row->outcome != OUTCOME_TRAPPED && !tally_row_lacked_rule(row))
        || !assess(policy, row, &assessed))
        return;

    char *subject = format_string("%s %s", assessed.reason, assessed.name);
    struct refusal *refusal = table_get(&review->by_subject, cursor_of(subject));
    if (refusal) {
        free(assessed.name);
    } else {
        refusal = memcpy(allocate(sizeof assessed), &assessed, sizeof assessed);
        table_put(&review->by_subject, cursor_of(subject), refusal);
        review->refusals = grow_array(review->refusals, review->count, sizeof(struct refusal *));
        review->refusals[review->count++] = refusal;
    }
    refusal->count += row->attempts;
    free(subject);
}

static void free_refusal(void *refusal)
{
    free(((struct refusal *)refusal)->name);
    free(refusal);
}

static void print_refusals(const struct review *review, bool as_json)
{
    struct text out = {0};

    text_add(&out, as_json ? "[" : review->count ? "  COUNT  HOST (REASON)\n" : "");
    for (size_t i = 0; i < review->count; i++) {
        const struct refusal *refusal = review->refusals[i];
        void (*add_escaped)(struct text *, struct cursor) = as_json ? text_add_json : text_add_printable;

        if (as_json)
            text_printf(&out, "%s\n{\"count\":%ju,\"can_allow\":%s,\"host\":", i ? "," : "",
                        (uintmax_t)refusal->count, refusal->can_allow ? "true" : "false");
        else
            text_printf(&out, "%7ju  ", (uintmax_t)refusal->count);
        add_escaped(&out, cursor_of(refusal->name));
        text_add(&out, as_json ? ",\"reason\":" : " (");
        add_escaped(&out, cursor_of(refusal->reason));
        text_add(&out, as_json ? "}" : ")\n");
    }
    text_add(&out, as_json ? "\n]\n" : "");
    fputs(text_string(&out), stdout);
    text_free(&out);
}

enum answer { ANSWER_NO, ANSWER_YES, ANSWER_QUIT };

static enum answer ask(const struct refusal *refusal)
{
    static const char *const yes[] = {"y", "yes", NULL}, *const quit[] = {"q", "quit", NULL};
    char *line = NULL;
    size_t capacity = 0;

    fflush(stdout);
    fprintf(stderr, "Allow %s%s? [y/N/q] ", refusal->name,
            refusal->is_private ? " to lead into your private network" : "");

    bool has_ended = getline(&line, &capacity, stdin) < 0;
    struct cursor typed = cursor_trim(cursor_of(has_ended ? "q" : line));
    enum answer answer = cursor_is_among(typed, yes) ? ANSWER_YES
        : cursor_is_among(typed, quit)               ? ANSWER_QUIT
                                                     : ANSWER_NO;
    if (has_ended)
        fputs("\n", stderr);
    free(line);
    return answer;
}

/* Each yes is saved at once, so that stopping halfway loses none. */
static bool allow_picked(const struct review *review, const char *allowlist, struct error *error)
{
    enum answer answer = ANSWER_NO;
    bool done = true;

    for (size_t i = 0; done && answer != ANSWER_QUIT && i < review->count; i++) {
        const struct refusal *refusal = review->refusals[i];
        struct edit edit = {EDIT_ALLOW, {.is_private = refusal->is_private}};

        answer = refusal->can_allow ? ask(refusal) : ANSWER_NO;
        done = answer != ANSWER_YES
            || (edit_add_pasted(&edit, cursor_of(refusal->name), error)
                && allowlist_edit(&edit, allowlist, error));
        edit_free(&edit);
    }
    return done;
}

static int run(const struct arguments *arguments, const struct places *places)
{
    struct policy_source source = allowlist_source(arguments, places);
    bool as_json = arguments_get(arguments, "--json");
    struct review review = {0};
    struct tally tally = {0};
    struct error error;
    char *log =
        arguments->operands.count ? copy_string(arguments->operands.items[0]) : store_newest(places, &error);
    struct policy *policy = log ? policy_load(&source, &error) : NULL;
    bool done = policy && tally_read(&tally, log, &error);

    if (done) {
        for (size_t i = 0; i < tally.row_count; i++)
            add_row(&review, policy, tally.rows[i]);
        if (!review.count)
            tell_user("%s has no refused host that your rules still refuse", log);
        print_refusals(&review, as_json);
        done = as_json || allow_picked(&review, source.path, &error);
    }
    table_free(&review.by_subject, free_refusal);
    free(review.refusals);
    tally_free(&tally);
    policy_free(policy);
    free(log);
    return done ? EXIT_HOLDS : exit_with(&error);
}

static const struct option_spec options[] = {
    {"--json", NULL, "print the refusals as JSON, and ask nothing"}, OPTION_ALLOWLIST, OPTION_PROJECT, {0}};

const struct command review_command = {
    "review", "[LOG]", 0, 1, "Go through what was refused, and allow what you pick", options, run};
