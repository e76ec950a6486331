/* shell_with_broker SCRIPT WORD... runs a shell script where dsh would be, with an authorizer that is quick
 * to persuade. It is a launcher of its own, so airlock-proxy must lie beside it. Each word is one of:
 *
 *   +rwcdx:PATH, -rwcdx:PATH, offline   a rule for commands
 *   granted                             the rules that follow are for a command that says #granted
 *   alone                               the script itself runs under the rules, as with --exec
 *   env:NAME, publish:PORT              as --env and --publish
 *   strict                              the real authorizer, as with --strict --ask
 *
 * A command that says #held waits until the next has come; one that says #refused is refused. */
#include <string.h>
#include <unistd.h>

#include "launcher/approvals/setup.h"
#include "launcher/guest/guest.h"
#include "launcher/home/user_files.h"
#include "launcher/paths/choose.h"
#include "launcher/run/run.h"
#include "lib/base/memory.h"

static struct rights standing, granted;
static struct caller *held;
static struct permissions_setup setup;

static void on_request(void *owner, struct caller *caller, const struct broker_request *command)
{
    if (command->type != MESSAGE_COMMAND) {
        caller_refuse(caller, "the request is not for a command");
        return;
    }

    const char *line = command->words.items[command->words.count - 1];
    struct caller *released = held;

    held = strstr(line, "#held") ? caller : NULL;
    if (strstr(line, "#refused"))
        caller_refuse(caller, "the authorizer said no");
    else if (!held)
        caller_admit(caller, strstr(line, "#granted") ? &granted : NULL);
    if (released)
        caller_admit(released, NULL);
}

static void on_gone(void *owner, struct caller *caller)
{
    held = NULL;
}

static void add_rule(struct rights *rights, const char *word)
{
    static const char letters[] = "rwcdx";
    const char *letter = word + 1;
    unsigned named = 0;

    for (; *letter != ':'; letter++)
        named |= 1U << (strchr(letters, *letter) - letters);
    rights_add(rights, letter + 1, *word == '+' ? named : 0, *word == '-' ? named : 0, word);
}

static void read_words(struct run_request *request, char **words)
{
    for (struct rights *rights = &standing; *words; words++) {
        struct cursor word = cursor_of(*words);

        if (cursor_equals(word, "granted"))
            rights = &granted;
        else if (cursor_equals(word, "offline"))
            rights->is_offline = true;
        else if (cursor_equals(word, "strict"))
            request->proxy.asks = true;
        else if (cursor_equals(word, "alone"))
            request->box.rights = &standing;
        else if (cursor_skip(&word, "env:"))
            strings_add(&request->box.passed, word.data);
        else if (cursor_skip(&word, "publish:"))
            strings_add(&request->box.published, word.data);
        else
            add_rule(rights, *words);
    }
}

int main(int count, char **words)
{
    struct run_request request = {
        .authorizer = &(struct authorizer){&standing, .on_request = on_request, .on_gone = on_gone},
        .control.is_quiet = true};
    struct run_paths paths;
    struct error error;

    program_name = "shell_with_broker";
    guest_run(count, words);
    if (count < 2 || !run_paths_choose(&paths, &(struct paths_choice){.works_here = true}, &error)
        || !user_files_update(&paths, &error))
        _exit(count < 2 ? EXIT_BAD_INPUT : exit_with(&error));
    read_words(&request, words + 2);
    request.box.runs_commands = !request.box.rights;
    if (request.proxy.asks
        && !permissions_setup_open(&setup, &paths.boundary, paths.places.config, true, &request, &error))
        _exit(exit_with(&error));
    strings_printf(&request.box.environment, "CLIENT=%s/dsh-airlock", paths.files);
    strings_add(&request.box.command, "bash");
    strings_add(&request.box.command, "-c");
    strings_add(&request.box.command, words[1]);

    int status = run_to_exit(&paths, &request);
    box_request_free(&request.box);
    run_paths_free(&paths);
    return status;
}
