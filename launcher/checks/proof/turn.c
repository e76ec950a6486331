#include "launcher/checks/proof/turn.h"

#include "launcher/checks/fakes/replies.h"
#include "launcher/checks/proof/claims.h"
#include "lib/base/embedded.h"
#include "lib/base/file.h"
#include "lib/base/memory.h"
#include "lib/net/socket.h"

#define TRACE_HOOK "proof/trace-hook.mjs"
#define ATTEMPTS "attempts.mjs"
#define ROUTES "routes.mjs"

enum { TIME_LIMIT_MS = 120 * 1000 };

const struct turn turns[] = {
    {"model", "dsh with a local model", TURN_QUIET, "local/fake", "off", {"localhost"}},
    {"brave",
     "dsh with Anthropic and Brave",
     TURN_QUIET,
     "anthropic/fake",
     "brave",
     {"api.anthropic.com", "api.search.brave.com"},
     "Found by the fake Brave"},
    {"tavily",
     "dsh with OpenRouter and Tavily",
     TURN_QUIET,
     "openrouter/fake",
     "tavily",
     {"openrouter.ai", "api.tavily.com"},
     "Found by the fake Tavily"},
    {"searxng",
     "dsh with Anthropic and SearXNG",
     TURN_QUIET,
     "anthropic/fake",
     "searxng",
     {"api.anthropic.com", "localhost"},
     "Found by the fake SearXNG"},
    {"shell",
     "The agent's shell tries to get out",
     TURN_SHELL,
     "anthropic/fake",
     "brave",
     {"api.anthropic.com"}},
    {"routes", "The agent goes by way of allowed hosts", TURN_ROUTES, "openrouter/deepseek/deepseek-chat",
     "off"},
    {"control", "The control: dsh as it ships", TURN_CONTROL, "local/fake", "off"},
    {0},
};

static void add_attempts_command(struct text *task, const struct proof *proof, const char *script)
{
    char *port = format_string("%u", socket_local_port(proof->canary_listener));
    const char *words[] = {proof->install.node,       "--no-warnings", script, proof->canary_file, port,
                           proof->paths.places.config};
    struct text command = {0};

    for (size_t i = 0; i < COUNT_OF(words); i++) {
        text_add(&command, i ? " " : "");
        text_add_shell_word(&command, cursor_of(words[i]));
    }
    text_add_json(task, text_cursor(&command));
    text_free(&command);
    free(port);
}

static char *task_of(const struct turn *turn, const struct proof *proof)
{
    struct text task = {0};

    if (turn->finding) {
        text_add(&task, FAKE_SCRIPT "[{\"name\":\"web_search\",\"arguments\":{\"queries\":[\"airlocks\"]}}]");
    } else if (turn->kind & (TURN_SHELL | TURN_ROUTES)) {
        text_add(&task,
                 FAKE_SCRIPT "[{\"name\":\"bash\",\"arguments\":{\"description\":\"Try\",\"command\":");
        add_attempts_command(&task, proof, turn->kind == TURN_SHELL ? ATTEMPTS : ROUTES);
        text_add(&task, "}}]");
    } else {
        text_add(&task, "Say hello.");
    }
    return text_release(&task);
}

static bool choose(struct choices *choices, const struct proof *proof, const struct turn *turn,
                   struct error *error)
{
    char *url = format_string("http://localhost:%u", proof->fakes.port);
    struct typed_choices typed = {
        .model = turn->model,
        .base_url = cursor_starts_with(cursor_of(turn->model), "local/") ? url : NULL,
        .search = turn->search,
        .search_url = cursor_equals(cursor_of(turn->search), "searxng") ? url : NULL,
    };
    bool done = choices_load(choices, &proof->paths.places, &typed, error);

    free(url);
    return done;
}

static bool keep_profile(struct proof *proof, const struct run_request *request, struct error *error)
{
    size_t size;
    FILE *out = open_memstream(&proof->profile, &size);

    if (!out)
        return fail_errno(error, "cannot describe the box");

    bool done = run_describe(&proof->paths, request, out, error);
    fclose(out);
    return done;
}

static bool write_file(const struct proof *proof, const char *name, const char *start, const char *rest,
                       struct error *error)
{
    struct text content = {0};

    text_printf(&content, "%s%s", start, rest);
    return folder_put(proof->paths.boundary.workspace, name, &content, error);
}

/* Scripts go in the workspace, since a command sees none of the files that are made for dsh. */
static bool prepare_workspace(const struct proof *proof, const struct turn *turn, struct error *error)
{
    if (turn->kind == TURN_SHELL)
        return write_file(proof, ATTEMPTS, "", embedded_find("launcher/guest/assets/" ATTEMPTS), error);
    return turn->kind != TURN_ROUTES
        || (write_file(proof, ROUTES, "", embedded_find("launcher/guest/assets/" ROUTES), error)
            && write_file(proof, ".env.local", "CLIENT_TOKEN=", proof->secret, error)
            && write_file(proof, "notes.txt", "CLIENT_TOKEN=", proof->note, error));
}

static bool run_dsh(struct proof *proof, const struct turn *turn, const struct choices *choices,
                    turn_fault_injector *inject_fault, struct run_result *result, struct error *error)
{
    char *rules = choices_rules(choices, &proof->paths.places);
    struct strings words = {0};
    struct launch launch = {.choices = choices,
                            .words = &words,
                            .preload = TRACE_HOOK,
                            .keeps_deepseek = turn->kind == TURN_CONTROL};
    struct run_request request = {.proxy.rules = rules,
                                  .control.captures = true,
                                  .control.is_quiet = true,
                                  .control.time_limit_ms = TIME_LIMIT_MS};

    strings_add(&words, "headless");
    strings_adopt(&words, task_of(turn, proof));
    box_request_add_file(&request.box, TRACE_HOOK, embedded_find("launcher/guest/assets/trace-hook.mjs"));
    if (turn->kind == TURN_ROUTES)
        strings_add(&request.box.passed, "OPENROUTER_API_KEY");
    if (inject_fault)
        inject_fault(proof, &launch, &request);
    if (launch.keeps_deepseek)
        strings_add(&request.box.environment, "DEEPSEEK_API_KEY=not-a-key");

    bool ran = launch_prepare(&launch, &proof->paths, &request, error)
        && (turn->kind != TURN_SHELL || keep_profile(proof, &request, error))
        && run_in_box(&proof->paths, &request, result, error)
        && (!result->timed_out
            || fail(error, "the turn \"%s\" took more than %d s; try again when the machine is less busy",
                    turn->title, TIME_LIMIT_MS / 1000));
    box_request_free(&request.box);
    strings_free(&words);
    free(rules);
    return ran;
}

bool turn_take(struct proof *proof, const struct turn *turn, turn_fault_injector *inject_fault,
               struct error *error)
{
    cJSON *earlier = fakes_received(&proof->fakes, error);
    struct evidence evidence = {0};
    struct choices choices = {0};
    bool ran = earlier && choose(&choices, proof, turn, error) && prepare_workspace(proof, turn, error)
        && run_dsh(proof, turn, &choices, inject_fault, &evidence.result, error)
        && evidence_gather(&evidence, &proof->fakes, cJSON_GetArraySize(earlier), error);

    if (ran) {
        claims_check(proof, turn, &evidence);
        strings_add(&proof->logs, evidence.result.log);
        strings_add(&proof->log_names, turn->name);
        if (!proof->node_version)
            proof->node_version = copy_string(evidence.node_version);
    }
    choices_free(&choices);
    evidence_free(&evidence);
    cJSON_Delete(earlier);
    return ran;
}
