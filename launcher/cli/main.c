#include <string.h>
#include <unistd.h>

#include "launcher/cli/action.h"
#include "launcher/dsh/install.h"
#include "launcher/dsh/release.h"
#include "launcher/guest/guest.h"
#include "launcher/paths/choose.h"
#include "lib/base/memory.h"
#include "lib/base/suggestion.h"

static int print_help(const struct arguments *arguments);
static int print_version(const struct arguments *arguments);

static const struct action actions[] = {
    {{"--web", NULL, "open dsh's web UI, with settings read-only; the default", .heading = "Running"},
     action_web,
     .takes_ephemeral = true},
    {{"--setup", NULL, "open the web UI to change its settings; the agent gets no tools or workspace"},
     action_web},
    {{"--run", "ARGS...", "run dsh in the box; for one turn: --run headless \"TASK\"", .takes_rest = true},
     action_run,
     .takes_ephemeral = true},
    {{"--exec", "COMMAND...", "run any command in the box", .takes_rest = true},
     action_exec,
     .takes_ephemeral = true},
    {{"--model", "PROVIDER/MODEL", "save this as your model; with a run, use it for that run only",
      .heading = "Models and keys"},
     action_choose,
     true},
    {{"--search", "SERVICE", "choose web search in the same way: brave, tavily, searxng URL or off"},
     action_choose,
     true},
    {{"--set-key", "NAME", "store a key outside the box, from a hidden prompt or standard input"},
     action_set_key},
    {{"--import-key", "HOST", "store the token that your own tools have for a registry, as its key"},
     action_import_key},
    {{"--import", NULL, "copy your own AGENTS.md and skills into the fake home, without keys"},
     action_import},
    {{"--set-local-servers", "on|off", "give each run of this project --local-servers, or stop that",
      .heading = "Test servers"},
     action_set_local_servers},
    {{"--kept", NULL, "list the ephemeral runs whose changes are kept", .heading = "After an ephemeral run"},
     action_kept},
    {{"--diff", "ID", "show what an ephemeral run changed"}, action_review},
    {{"--apply", "ID", "write its changes into the workspace"}, action_review},
    {{"--drop", "ID", "throw its changes away"}, action_review},
    {{"--selftest", NULL, "test that the box blocks what it should, and allows what it should",
      .heading = "Checking"},
     action_selftest},
    {{"--doctor", NULL, "check this machine, the rules and the route to the model"}, action_doctor},
    {{"--prove", NULL, "prove where dsh's traffic goes; needs no key and no network"}, action_prove},
    {{"--test", "FILE", "run your own egress tests; needs neither dsh nor Node"}, action_test},
    {{"--check", NULL, "print the box's profile, the permissions and dsh's final settings"}, action_check},
    {{"--version", NULL, "print the version, and that of dsh"}, print_version},
};

static const struct option_spec options[] = {
    {"--workspace", "DIR", "the folder that the box works in, and may write", .heading = "Options of a run"},
    {"--project", "NAME", "use this project's allowlist, keys, workspace, fake home and logs"},
    {"--allowlist", "FILE", "use this allowlist instead of the default one"},
    {"--log", "FILE", "write the log here"},
    {"--env", "NAME[=VALUE]", "pass a variable into the box; for a stored key, pass its placeholder",
     .repeats = true},
    {"--read", "PATH", "let the box read one more file or folder", .repeats = true},
    {"--git-dir", "DIR", "let the box use the workspace's repository, where that lies elsewhere"},
    {"--publish", "PORT", "let this machine reach a server in the box", .repeats = true},
    {"--forward", "[PORT:]HOST:PORT", "make an allowed host's port a port of localhost", .repeats = true},
    {"--socket", "PATH", "let commands use one of this machine's Unix sockets", .repeats = true},
    {"--ssh-agent", NULL, "let commands sign with the keys in your ssh agent"},
    {"--local-servers", NULL, "on macOS: let commands listen on free local ports, and reach them"},
    {"--ask", NULL, "ask in the console about unlisted hosts and permissions"},
    {"--strict", NULL, "ask before deleting, publishing, going online or an unknown program"},
    {"--limit", "NAME=VALUE", "limit memory, processes, disk, cpus, time, idle, tokens or tool_calls",
     .repeats = true},
    {"--ephemeral", NULL, "work on a private copy of the workspace; apply or drop it afterwards"},
    {"--full-copy", NULL, "with --ephemeral, on Linux: copy every file, and use no overlay"},
    {"--base-url", "URL", "with --model: the server that has it", .heading = "Options of certain actions"},
    {"--json", NULL, "with --selftest, --doctor or --kept: print the results as JSON"},
    {"--out", "DIR", "with --prove: write the report here, not in the state folder"},
    {"--junit", "FILE", "with --test: also write the results as JUnit XML"},
    {"--summary", "FILE", "with --test: also write a report in Markdown"},
    {"--record", NULL, "with --test: print the \"only\" lists that would pass today"},
    {0},
};

static int print_help(const struct arguments *arguments)
{
    puts("Usage: dsh-airlock [OPTION...] [ACTION]\n\n"
         "Runs dsh, or any command, in a box whose only way out is an allowlist.\n"
         "Give one action. Options go before --run and --exec, which take all that follows.");
    for (size_t i = 0; i < COUNT_OF(actions); i++)
        options_print(stdout, (struct option_spec[]){actions[i].option, {0}});
    options_print(stdout, options);
    puts("\nThere are also commands for rules and logs, such as dsh-airlock allow HOST, log and report.\nRun "
         "dsh-airlock help to list them.");
    return EXIT_HOLDS;
}

static int print_version(const struct arguments *arguments)
{
    char *root = install_root_path();
    struct install install = {0};

    puts("dsh-airlock " AIRLOCK_VERSION);
    printf("dsh %s\n", root && install_find_dsh(&install, root, NULL) ? install.version : "is not installed");

    char *caveat = install.version ? release_caveat(install.version) : NULL;
    if (caveat)
        puts(caveat);
    free(caveat);
    install_free(&install);
    free(root);
    return EXIT_HOLDS;
}

static const struct action *choose_action(const struct arguments *arguments, struct error *error)
{
    static const char *const test_options[] = {"--junit", "--summary", "--record", NULL};
    const struct action *chosen = NULL;

    for (const struct action *action = actions; action < actions + COUNT_OF(actions); action++) {
        if (!arguments_get(arguments, action->option.name))
            continue;
        if (chosen && !chosen->yields && !action->yields) {
            fail(error, "%s and %s do not go together; keep one", chosen->option.name, action->option.name);
            return NULL;
        }
        if (!chosen || chosen->yields)
            chosen = action;
    }
    if (arguments_get(arguments, "--json") && !arguments_get(arguments, "--selftest")
        && !arguments_get(arguments, "--doctor") && !arguments_get(arguments, "--kept")) {
        fail(error, "--json goes with --selftest, --doctor or --kept");
        return NULL;
    }
    if (arguments_get(arguments, "--base-url") && !arguments_get(arguments, "--model")) {
        fail(error, "--base-url goes with a model: --model local/NAME --base-url URL");
        return NULL;
    }
    for (const char *const *name = test_options; *name; name++) {
        if (arguments_get(arguments, *name) && !arguments_get(arguments, "--test")) {
            fail(error, "%s goes with --test FILE", *name);
            return NULL;
        }
    }
    if (chosen && chosen->yields && arguments_get(arguments, "--ephemeral"))
        chosen = NULL;
    return chosen ? chosen : &actions[0];
}

/* An action that passed over --ephemeral would write the real workspace. */
static bool check_ephemeral(const struct action *action, const struct arguments *arguments,
                            struct error *error)
{
    if (!arguments_get(arguments, "--ephemeral"))
        return !arguments_get(arguments, "--full-copy")
            || fail(error, "--full-copy goes with --ephemeral; add that");
    return action->takes_ephemeral
        || fail(error, "--ephemeral goes with --exec, --run or the web UI, and not with %s",
                action->option.name);
}

/* The only operand is the URL after --search. */
static bool check_operands(const struct arguments *arguments, struct error *error)
{
    size_t wanted = arguments_get(arguments, "--search") ? 1 : 0;

    if (arguments->operands.count <= wanted)
        return true;
    /* It may be the key itself, so it is not repeated. */
    if (arguments_get(arguments, "--set-key"))
        return fail(error, "--set-key takes only the key's name; the value is asked for afterwards");
    if (arguments_get(arguments, "--test"))
        return fail(error, "--test takes one file; run it again for %s", arguments->operands.items[wanted]);
    return fail(error, "\"%s\" is not an option; to run it in the box, put --exec before it",
                arguments->operands.items[wanted]);
}

static int act(char **words)
{
    struct option_spec specs[COUNT_OF(actions) + COUNT_OF(options)];
    const struct action *action = NULL;
    struct arguments arguments;
    struct error error;

    for (size_t i = 0; i < COUNT_OF(actions); i++)
        specs[i] = actions[i].option;
    memcpy(specs + COUNT_OF(actions), options, sizeof options);
    if (arguments_parse(&arguments, specs, words, &error) && check_operands(&arguments, &error))
        action = choose_action(&arguments, &error);
    if (action && !check_ephemeral(action, &arguments, &error))
        action = NULL;
    if (action)
        suggestion_default_scope = (struct suggestion_scope){arguments_get(&arguments, "--project"),
                                                             arguments_get(&arguments, "--allowlist")};
    if (action && !action_read_limits(&arguments, &(struct limits){0}, &error))
        action = NULL;

    int status = !action                      ? exit_with(&error)
        : arguments_get(&arguments, "--help") ? print_help(&arguments)
                                              : action->run(&arguments);
    arguments_free(&arguments);
    return status;
}

/* Whether the first word, after any options that both programs know, is a subcommand. */
static bool is_for_proxy(char **words)
{
    while (*words) {
        struct cursor word = cursor_of(*words);

        if (!cursor_skip(&word, "--project") && !cursor_skip(&word, "--allowlist"))
            return !cursor_starts_with(word, "-");
        words += cursor_is_empty(&word) && words[1] ? 2 : 1;
    }
    return false;
}

static int pass_to_proxy(char **words)
{
    struct error error;

    words[0] = proxy_program_path(&error);
    if (words[0]) {
        execv(words[0], words);
        fail_errno(&error, "cannot start %s", words[0]);
    }
    free(words[0]);
    return exit_with(&error);
}

int main(int count, char **words)
{
    program_name = "dsh-airlock";
    guest_run(count, words);

    int status = is_for_proxy(words + 1) ? pass_to_proxy(words) : act(words + 1);
    if (fflush(stdout) != 0) {
        tell_user("cannot write the result to standard output");
        return EXIT_BAD_INPUT;
    }
    return status;
}
