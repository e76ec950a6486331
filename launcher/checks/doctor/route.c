/* Asks the chosen model's server for its list of models, by the way that dsh would take. No key is sent. */
#include "launcher/checks/doctor/steps.h"
#include "lib/base/embedded.h"
#include "lib/base/memory.h"
#include "lib/log/reader.h"

#include "lib/base/suggestion.h"

#define SCRIPT "doctor/route.mjs"

enum { SHOWN_LIMIT = 300 };

struct obstacle {
    struct text cause;
    bool is_a_rule;
};

static void find_obstacle(void *owner, const struct record *record)
{
    struct obstacle *obstacle = owner;
    bool is_verdict = record->event == EVENT_CONNECT || record->event == EVENT_REQUEST;

    if (obstacle->cause.size)
        return;
    obstacle->is_a_rule = is_verdict && record->verdict != VERDICT_ALLOW;
    if (obstacle->is_a_rule)
        text_printf(&obstacle->cause, "the proxy's verdict is %s (%.*s%s%.*s)", verdict_name(record->verdict),
                    CURSOR_FORMAT(record->reason), record->rule.size ? ", by the rule " : "",
                    CURSOR_FORMAT(record->rule));
    else
        text_add_bytes(&obstacle->cause, record->failure);
}

static const char *remedy_for(const struct obstacle *obstacle, const char *url)
{
    if (cursor_contains(text_cursor(&obstacle->cause), "certificate"))
        return "if your network has a root certificate of its own, name it as upstream.ca in the allowlist";
    if (cursor_contains(cursor_of(url), "//localhost") || cursor_contains(cursor_of(url), "//127."))
        return "start the server, or name its port with --model and --base-url";
    return "check the network; behind a company proxy, set HTTPS_PROXY, or upstream.proxy in the allowlist";
}

/* Any answer of the server's own shows that the route is open: without a key, most answer 401. */
static bool judge(const char *url, const struct run_result *result, struct findings *findings)
{
    struct cursor body = cursor_trim(text_cursor(&result->output)), number = {0};
    struct obstacle obstacle = {0};
    uint64_t status = 0;

    cursor_take_item(&body, ' ', &number);
    cursor_to_number(number, 10, 999, &status);
    BEST_EFFORT(reader_read(result->log, &(struct reader_hooks){find_obstacle}, &obstacle, NULL));
    if (!status && !obstacle.cause.size)
        text_add_bytes(&obstacle.cause, cursor_take_at_most(&body, SHOWN_LIMIT));

    bool is_open = status && !obstacle.cause.size;
    if (!is_open)
        findings_add(
            findings, HEALTH_FAILED,
            obstacle.is_a_rule
                ? suggest_in("change the rule that is in the way; to see the rules, run: ", "list").text
                : remedy_for(&obstacle, url),
            "%s: %s", url, text_string(&obstacle.cause));
    else if (status == 200 || status == 401 || status == 403)
        findings_add(findings, HEALTH_GOOD, NULL, "%s answers from the box (HTTP %u; no key was sent)", url,
                     (unsigned)status);
    else
        findings_add(
            findings, HEALTH_WARNING,
            status >= 500
                ? "the server was reached, but it answered with an error; see its log or its status page"
                : "check --base-url, which for most servers ends with /v1",
            "%s answers HTTP %u", url, (unsigned)status);
    text_free(&obstacle.cause);
    return is_open;
}

bool check_route(struct doctor *doctor, struct findings *findings)
{
    const struct model *model = &doctor->choices.model;
    char *url = model_listing_url(model);
    char *rules = choices_rules(&doctor->choices, &doctor->paths.places);
    struct run_request request = {.proxy.allowlist = doctor->request->allowlist, .proxy.rules = rules};
    struct run_result result;
    struct error error;

    box_request_add_file(&request.box, SCRIPT, embedded_find("launcher/guest/assets/list-models.mjs"));
    strings_add(&request.box.tools, doctor->node);
    strings_add(&request.box.command, doctor->node);
    strings_printf(&request.box.command, "%s/" SCRIPT, doctor->paths.files);
    strings_add(&request.box.command, url);

    bool is_open = doctor_run_in_box(doctor, &request, &result, &error)
        ? judge(url, &result, findings)
        : findings_add_error(findings, HEALTH_FAILED, &error,
                             suggest_in("to see whether a box can start, run: ", "--selftest").text);
    run_result_free(&result);
    free(rules);
    free(url);
    return is_open;
}
