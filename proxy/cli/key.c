#include <string.h>

#include "lib/base/suggestion.h"
#include "lib/keys/key_prompt.h"
#include "lib/keys/keystore.h"
#include "proxy/cli/command.h"

static void list_keys(const struct places *places, bool as_json)
{
    struct strings names = {0};

    keystore_list(places, &names);
    if (as_json)
        fputs("[", stdout);
    for (size_t i = 0; i < names.count; i++) {
        bool is_shared = !places->project || !keystore_owns(places, names.items[i]);

        if (as_json)
            printf("%s{\"name\":\"%s\",\"shared\":%s}", i ? "," : "", names.items[i],
                   is_shared ? "true" : "false");
        else
            printf("%s%s\n", names.items[i], places->project && is_shared ? " (shared)" : "");
    }
    if (as_json)
        puts("]");
    else if (names.count == 0)
        tell_user("no key is stored; store one with: %s", suggest("key set", "NAME", NULL).text);
    strings_free(&names);
}

static int run(const struct arguments *arguments, const struct places *places)
{
    const struct strings *operands = &arguments->operands;
    const char *action = operands->items[0], *name = operands->items[1];
    struct error error;
    bool is_done = true;

    if (strcmp(action, "list") == 0 && operands->count == 1)
        list_keys(places, arguments_get(arguments, "--json"));
    else if (strcmp(action, "set") == 0 && operands->count == 2)
        is_done = key_prompt_and_store(places, name, &error);
    else if (strcmp(action, "remove") == 0 && operands->count == 2)
        is_done = keystore_remove(places, name, &error);
    else
        is_done = fail(&error,
                       "use key set NAME, key list or key remove NAME; a key's value is never an argument, "
                       "but is asked for or read from standard input");
    return is_done ? EXIT_HOLDS : exit_with(&error);
}

static const struct option_spec options[] = {OPTION_PROJECT, OPTION_JSON, {0}};

const struct command key_command = {
    "key",
    "set NAME | list | remove NAME",
    1,
    3,
    "Store an API key outside the box, from a hidden prompt or standard input",
    options,
    run};
