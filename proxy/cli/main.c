#include <stdlib.h>
#include <string.h>

#include "lib/base/memory.h"
#include "lib/base/suggestion.h"
#include "proxy/cli/command.h"

extern const struct command serve_command, env_command, ca_command, console_command, key_command;
extern const struct command allow_command, deny_command, trap_command, remove_command;
extern const struct command list_command, check_command, review_command;
extern const struct command log_command, verify_command, report_command;

/* The first is also the bare command. */
static const struct row {
    const struct command *command;
    const char *heading; /* of the group in the help that starts here; or NULL */
} rows[] = {
    {&serve_command, "Serving"},
    {&env_command},
    {&ca_command},
    {&console_command},
    {&allow_command, "Rules and keys"},
    {&deny_command},
    {&trap_command},
    {&remove_command},
    {&list_command},
    {&check_command},
    {&review_command},
    {&key_command},
    {&log_command, "Logs"},
    {&verify_command},
    {&report_command},
};

static const struct command *find_command(const char *name)
{
    for (const struct row *row = rows; row < rows + COUNT_OF(rows); row++)
        if (strcmp(row->command->name, name) == 0)
            return row->command;
    return NULL;
}

static int print_overview(void)
{
    puts("Usage: airlock-proxy [COMMAND] [OPTION...]\n\n"
         "A proxy that forwards allowlisted hosts, traps DeepSeek's, and logs every decision.");
    for (const struct row *row = rows; row < rows + COUNT_OF(rows); row++) {
        if (row->heading)
            printf("\n%s:\n", row->heading);
        printf("  %-8s %s\n", row->command->name, row->command->summary);
    }
    puts("\nairlock-proxy COMMAND --help explains one. With no command, it serves.");
    return EXIT_HOLDS;
}

static int print_help(const struct command *command)
{
    printf("Usage: airlock-proxy %s [OPTION...]%s%s\n\n%s.\n\n", command->name, *command->operands ? " " : "",
           command->operands, command->summary);
    options_print(stdout, command->options);
    return EXIT_HOLDS;
}

static bool check_operands(const struct command *command, size_t count, struct error *error)
{
    return (count >= command->least_operands && count <= command->most_operands)
        || fail(error, "too %s operands; usage: airlock-proxy %s [OPTION...] %s",
                count < command->least_operands ? "few" : "many", command->name, command->operands);
}

static int run(const struct command *command, char **words)
{
    struct arguments arguments;
    struct places places = {0};
    struct error error;
    bool parsed = arguments_parse(&arguments, command->options, words, &error);
    const char *allowlist = parsed ? arguments_get(&arguments, "--allowlist") : NULL;
    char *whole_path = allowlist ? realpath(allowlist, NULL) : NULL; /* a console is read from elsewhere */
    int status;

    suggestion_default_scope = (struct suggestion_scope){
        parsed ? arguments_get(&arguments, "--project") : NULL, whole_path ? whole_path : allowlist, true};
    if (parsed && arguments_get(&arguments, "--help"))
        status = print_help(command);
    else if (parsed && check_operands(command, arguments.operands.count, &error)
             && places_find(&places, arguments_get(&arguments, "--project"), &error))
        status = command->run(&arguments, &places);
    else
        status = exit_with(&error);
    free(whole_path);
    places_free(&places);
    arguments_free(&arguments);
    return status;
}

/* Removes the command's name from the words; options and their values may stand before it. */
static const struct command *take_command(char **words)
{
    for (char **word = words; *word; word++) {
        const struct command *command = find_command(*word);
        bool follows_option = word > words && word[-1][0] == '-' && !strchr(word[-1], '=');

        if (command && !(follows_option && strcmp(word[-1], "--project") == 0)) {
            for (; *word; word++)
                word[0] = word[1];
            return command;
        }
        if (word[0][0] != '-' && !follows_option) {
            tell_user("there is no command \"%s\"; airlock-proxy --help lists them", *word);
            return NULL;
        }
    }
    return rows[0].command;
}

int main(int count, char **words)
{
    const char *first = count > 1 ? words[1] : "";

    if (strcmp(first, "--help") == 0 || strcmp(first, "-h") == 0 || strcmp(first, "help") == 0)
        return print_overview();
    if (strcmp(first, "--version") == 0)
        return puts("airlock-proxy " AIRLOCK_VERSION) < 0;

    const struct command *command = take_command(words + 1);
    int status = command ? run(command, words + 1) : EXIT_BAD_INPUT;
    if (fflush(stdout) != 0) {
        tell_user("cannot write the result to standard output");
        return EXIT_BAD_INPUT;
    }
    return status;
}
