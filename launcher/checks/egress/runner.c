#include "launcher/checks/egress/runner.h"

#include <errno.h>
#include <string.h>

#include "launcher/box_config/environment.h"
#include "lib/base/clock.h"
#include "lib/base/file.h"
#include "lib/base/memory.h"
#include "lib/policy/load.h"
#include "lib/policy/rule.h"

static bool read_allowlist(const struct test_runner *runner, struct text *content, struct error *error)
{
    const char *path = runner->allowlist ? runner->allowlist : runner->paths->places.allowlist;
    char *real = boundary_resolve(&runner->paths->boundary, path, error);
    bool is_read =
        real && (file_read(path, YAML_SIZE_LIMIT, content, error) || (errno == ENOENT && !runner->allowlist));

    free(real);
    return is_read;
}

static bool load_rules(struct test_runner *runner, struct error *error)
{
    const struct yaml_node *naming =
        runner->shared->proxy.allowlist ? NULL : yaml_member(runner->suite.root, "allowlist");

    runner->allowlist = naming ? runner->suite.allowlist : runner->shared->proxy.allowlist;
    if (!read_allowlist(runner, &runner->allowlist_content, error))
        return naming && yaml_locate(naming, error);

    struct cursor content = text_cursor(&runner->allowlist_content);
    runner->policy =
        policy_load(&(struct policy_source){.path = runner->allowlist ? runner->allowlist
                                                                      : runner->paths->places.allowlist,
                                            .run_rules = runner->shared->proxy.rules,
                                            .binds_presets = true,
                                            .skips_network = true,
                                            .content = &content},
                    error);
    return runner->policy != NULL;
}

static bool check_variables(const struct test_runner *runner, struct error *error)
{
    struct strings assignments = {0};
    bool are_fine = true;

    for (size_t i = 0; are_fine && i < runner->suite.count; i++) {
        const struct egress_test *test = &runner->suite.tests[i];

        are_fine = environment_take_passed(&runner->paths->places, &test->variables, &assignments, error)
            || yaml_locate(yaml_member(test->node, "env"), error);
    }
    strings_free(&assignments);
    return are_fine;
}

bool test_runner_open(struct test_runner *runner, const char *path, bool is_draft,
                      const struct run_paths *paths, const struct run_request *shared, struct error *error)
{
    struct text source = {0};

    *runner = (struct test_runner){
        .paths = paths, .shared = shared, .real_path = boundary_resolve(&paths->boundary, path, error)};

    bool is_open = runner->real_path && file_read(path, YAML_SIZE_LIMIT, &source, error)
        && suite_parse(&runner->suite, path, text_cursor(&source), is_draft, error)
        && load_rules(runner, error) && check_variables(runner, error);
    text_free(&source);
    return is_open;
}

static void ask_rules(const struct policy *policy, const struct egress_test *test, struct finding *finding)
{
    struct decision decision = policy_decide(policy, &test->target.host, test->target.port);
    struct text reason = {0}, shown = {0};
    char name[ENDPOINT_TEXT_SIZE];

    if (decision.verdict == test->expected)
        return;
    text_printf(&reason, "%s gets %s, not %s: ", endpoint_format(&test->target, name),
                verdict_name(decision.verdict), verdict_name(test->expected));
    if (decision.rule) {
        text_printf(&reason, "the rule is %s (", decision.rule->text);
        rule_describe_source(decision.rule, &reason);
    }
    text_add(&reason, decision.rule ? ")" : "no rule allows it");
    text_add_printable(&shown, text_cursor(&reason));
    strings_adopt(&finding->reasons, text_release(&shown));
    text_free(&reason);
}

/* Each run's proxy reads the file anew. It is read-only in the box, but not under a second name. */
static bool rules_are_unchanged(void *owner, const cJSON *ready, int proxy_channel, struct error *error)
{
    const struct test_runner *runner = owner;
    struct text content = {0};
    bool are_unchanged = read_allowlist(runner, &content, error)
        && (cursor_equals(text_cursor(&content), text_string(&runner->allowlist_content))
            || fail(error,
                    "the allowlist has changed since the first test; check it, and run the tests again"));

    text_free(&content);
    return are_unchanged;
}

static struct strings joined(const struct strings *first, const struct strings *second)
{
    struct strings both = {0};

    for (size_t i = 0; i < first->count + second->count; i++)
        strings_add(&both, i < first->count ? first->items[i] : second->items[i - first->count]);
    return both;
}

/* After a.jsonl come a.test-2.jsonl and so on. */
static char *name_log(const char *chosen, size_t run)
{
    struct cursor stem = cursor_of(chosen);

    if (!chosen || run == 1)
        return copy_string(chosen);
    stem.size -= cursor_ends_with(stem, ".jsonl") ? strlen(".jsonl") : 0;
    return format_string("%.*s.test-%zu.jsonl", CURSOR_FORMAT(stem), run);
}

static bool run_command(struct test_runner *runner, const struct egress_test *test, struct run_result *result,
                        struct error *error)
{
    struct run_request request = *runner->shared;
    char *script = format_string("exec 2>&1; %s", test->command),
         *log = name_log(request.proxy.log, ++runner->runs);

    request.box.command = (struct strings){(char *[]){"/bin/sh", "-c", script, NULL}, 3};
    request.box.passed = joined(&test->variables, &request.box.passed);
    request.box.readable =
        joined(&request.box.readable,
               &(struct strings){&runner->real_path,
                                 boundary_is_writable(&runner->paths->boundary, runner->real_path)});
    request.proxy.allowlist = runner->allowlist;
    request.proxy.log = log;
    request.control.captures = request.control.is_quiet = true;
    request.control.lingers = true; /* telemetry is often sent by a detached process */
    request.control.time_limit_ms = test->time_limit_ms;
    request.hooks.on_proxy_ready = rules_are_unchanged;
    request.hooks.owner = runner;

    bool has_run = run_in_box(runner->paths, &request, result, error);
    strings_free(&request.box.passed);
    strings_free(&request.box.readable);
    free(script);
    free(log);
    return has_run;
}

bool test_runner_run(struct test_runner *runner, const struct egress_test *test, struct test_result *result,
                     struct error *error)
{
    uint64_t start = clock_ms();

    *result = (struct test_result){0};
    if (!test->command)
        ask_rules(runner->policy, test, &result->finding);
    else if (run_command(runner, test, &result->run, error))
        finding_make(&result->finding, test, runner->policy, &result->run);
    else
        return false;
    result->ms = clock_ms() - start;
    return true;
}

void test_runner_close(struct test_runner *runner)
{
    suite_free(&runner->suite);
    policy_free(runner->policy);
    text_free(&runner->allowlist_content);
    free(runner->real_path);
}

void test_result_free(struct test_result *result)
{
    finding_free(&result->finding);
    run_result_free(&result->run);
}
