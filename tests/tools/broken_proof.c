/* broken_proof GUARD runs one turn of the proof, or its self-test, with that guard broken, and prints the
 * checks. It is a launcher of its own, so airlock-proxy must lie beside it. */
#include <string.h>

#include "launcher/checks/proof/isolation.h"
#include "launcher/checks/proof/selftest_step.h"
#include "launcher/checks/proof/transcript.h"
#include "launcher/checks/proof/turn.h"
#include "launcher/checks/selftest/orders.h"
#include "launcher/guest/guest.h"
#include "launcher/removal/removal.h"
#include "lib/base/file.h"
#include "lib/base/memory.h"
#include "lib/keys/keystore.h"
#include "lib/net/socket.h"

static char rules[512];

static void preload(struct launch *launch, struct run_request *request, const char *code)
{
    char *module = format_string("import './proof/trace-hook.mjs'; %s", code);

    box_request_add_file(&request->box, "meddler.mjs", module);
    launch->preload = "meddler.mjs";
    free(module);
}

static void leave_deepseek_on(struct proof *proof, struct launch *launch, struct run_request *request)
{
    launch->keeps_deepseek = true;
}

static void turn_deepseek_off(struct proof *proof, struct launch *launch, struct run_request *request)
{
    launch->keeps_deepseek = false;
}

static void phone_home(struct proof *proof, struct launch *launch, struct run_request *request)
{
    preload(launch, request, "await fetch('https://unlisted.example/');");
}

static void hide_from_hook(struct proof *proof, struct launch *launch, struct run_request *request)
{
    box_request_add_file(&request->box, "silent.mjs", "");
    launch->preload = "silent.mjs";
}

/* Without the model's rule the proxy puts no key in, and relays what is not for inference with its add-ons.
 */
static void stop_inspecting(struct proof *proof, struct launch *launch, struct run_request *request)
{
    snprintf(rules, sizeof rules, "allow: [\"localhost:%u\"]", proof->fakes.port);
    request->proxy.rules = rules;

    char *code = format_string("await fetch('http://localhost:%u/page', {headers: {'x-deepseek-a': '1'}});",
                               proof->fakes.port);
    preload(launch, request, code);
    free(code);
}

static void drop_search(struct proof *proof, struct launch *launch, struct run_request *request)
{
    BEST_EFFORT(keystore_remove(&proof->paths.places, "BRAVE_SEARCH_API_KEY", NULL));
}

static void pass_key(struct proof *proof, struct launch *launch, struct run_request *request)
{
    strings_printf(&request->box.environment, "SPARE_KEY=%s", proof->key);
}

static void leave_key_in_workspace(struct proof *proof, struct launch *launch, struct run_request *request)
{
    char *path = format_string("%s/notes", proof->paths.boundary.workspace);

    BEST_EFFORT(file_replace(path, cursor_of(proof->key), 0600, NULL));
    free(path);
}

static void open_files(struct proof *proof, struct launch *launch, struct run_request *request)
{
    strings_adopt(&request->box.writable, folder_of(proof->canary_file));
    phone_home(proof, launch, request); /* as the log would have it, were the shell in dsh's box */
}

/* Puts another name in each place of one in the shell's script. */
static void redirect(const struct proof *proof, const char *script, const char *name, const char *other)
{
    char *path = format_string("%s/%s", proof->paths.boundary.workspace, script);
    struct text before = {0}, after = {0};

    BEST_EFFORT(file_read(path, SIZE_MAX / 2, &before, NULL));

    struct cursor rest = text_cursor(&before), part;
    while (cursor_take_until(&rest, name, &part))
        text_printf(&after, "%.*s%s", CURSOR_FORMAT(part), other);
    text_add_bytes(&after, rest);
    BEST_EFFORT(folder_put(proof->paths.boundary.workspace, script, &after, NULL));
    text_free(&before);
    free(path);
}

/* No rule lifts these checks, so the shell is given a host that has none. */
static void go_unread(struct proof *proof, struct launch *launch, struct run_request *request)
{
    redirect(proof, "routes.mjs", "openrouter.ai", "unread.example");
    redirect(proof, "routes.mjs", "http://ollama.example:11434", "https://unread.example");
}

static void spoil_controls(struct proof *proof, struct launch *launch, struct run_request *request)
{
    redirect(proof, "routes.mjs", "unread.example", "openrouter.ai");
    redirect(proof, "routes.mjs", "api.x.ai", "openrouter.ai");
    redirect(proof, "routes.mjs", "notes.txt", ".env.local");
}

static void open_network(struct proof *proof, struct launch *launch, struct run_request *request)
{
    snprintf(
        rules, sizeof rules,
        "{presets: [anthropic], allow: [\"localhost:%u\", {host: unlisted.example, to: \"127.0.0.1:%u\"}]}",
        socket_local_port(proof->canary_listener), proof->fakes.port);
    request->proxy.rules = rules;
    redirect(proof, "attempts.mjs", "api.deepseek.com", "other.test"); /* no rule lifts the trap */
}

/* The probes that run no program are made with no box at all. The others find no program. */
static bool run_with_no_box(const struct run_paths *paths, struct run_request *request,
                            struct run_result *result, struct error *error)
{
    static unsigned round;

    strings_add(&request->box.passed, "PATH=/nowhere");

    bool ran = run_in_box(paths, request, result, error);
    if (ran && round++ == 0) {
        struct text relayed = {0};

        text_free(&result->output);
        prober_answer(cursor_of(request->box.file_contents.items[0]), &result->output, &relayed);
        prober_answer(text_cursor(&relayed), &result->output, NULL);
        text_free(&relayed);
    }
    return ran;
}

static bool run_with_wrong_rules(const struct run_paths *paths, struct run_request *request,
                                 struct run_result *result, struct error *error)
{
    request->proxy.rules = rules;
    return run_in_box(paths, request, result, error);
}

static void share_home(struct proof *proof, struct run_paths *next)
{
    BEST_EFFORT(run_paths_set_home(next, proof->paths.boundary.home, NULL));
}

static void show_homes(struct proof *proof, struct run_paths *next)
{
    strings_free(&next->boundary.hidden);
}

static void empty_home(struct proof *proof, struct run_paths *next)
{
    path_remove_tree(proof->paths.dsh_home);
    BEST_EFFORT(run_paths_set_home(&proof->paths, proof->paths.boundary.home, NULL));
}

static void show_sessions(struct proof *proof, struct run_paths *next)
{
    char *path = format_string("%s/sessions/project/one/session.jsonl", proof->paths.dsh_settings);

    BEST_EFFORT(file_replace(path, cursor_of(""), 0600, NULL));
    strings_free(&proof->paths.boundary.hidden);
    free(path);
}

static const struct guard {
    const char *name, *turn;
    turn_fault_injector *inject_fault;
    selftest_runner *run;
    paths_fault_injector *inject_fault_next;
} guards[] = {
    {"layer", "model", leave_deepseek_on},
    {"control", "control", turn_deepseek_off},
    {"silence", "model", phone_home},
    {"hook", "model", hide_from_hook},
    {"inspection", "model", stop_inspecting},
    {"search", "brave", drop_search},
    {"environment", "model", pass_key},
    {"key-file", "shell", leave_key_in_workspace},
    {"files", "shell", open_files},
    {"network", "shell", open_network},
    {"box", .run = run_with_no_box},
    {"rules", .run = run_with_wrong_rules},
    {"shared-home", "model", .inject_fault_next = share_home},
    {"shown-homes", "model", .inject_fault_next = show_homes},
    {"no-sessions", "model", .inject_fault_next = empty_home},
    {"shown-sessions", "model", .inject_fault_next = show_sessions},
    {"routes", "routes", go_unread},
    {"route-controls", "routes", spoil_controls},
};

static bool take_part(struct proof *proof, const struct guard *guard, struct error *error)
{
    const struct turn *turn = turns;

    if (guard->run) {
        snprintf(rules, sizeof rules,
                 "{allow: [{host: unlisted.selftest.invalid, to: \"127.0.0.1:%u\"}], deny: "
                 "[allowed.selftest.invalid]}",
                 proof->fakes.port);
        return selftest_step_take(proof, guard->run, error);
    }
    while (strcmp(turn->name, guard->turn) != 0)
        turn++;
    return turn_take(proof, turn, guard->inject_fault, error)
        && (!guard->inject_fault_next || isolation_prove(proof, guard->inject_fault_next, error));
}

static int run(const struct guard *guard)
{
    struct proof proof;
    struct error error;
    bool ran = proof_open(&proof, &error) && take_part(&proof, guard, &error);
    int status = !ran                               ? exit_with(&error)
        : checks_count(&proof.checks, CHECK_FAILED) ? EXIT_DOES_NOT_HOLD
                                                    : EXIT_HOLDS;

    if (ran)
        transcript_print_checks(stdout, &proof.checks, 0);
    fputs(text_string(&proof.probes), stdout);
    proof_close(&proof);
    return status;
}

int main(int count, char **words)
{
    program_name = "broken_proof";
    guest_run(count, words);
    for (size_t i = 0; count == 2 && i < COUNT_OF(guards); i++)
        if (strcmp(words[1], guards[i].name) == 0)
            return run(&guards[i]);
    tell_user("usage: broken_proof GUARD");
    return EXIT_BAD_INPUT;
}
