#include "lib/policy/listing.h"
#include "proxy/cli/allowlist.h"

static int run(const struct arguments *arguments, const struct places *places)
{
    struct policy_source source = allowlist_source(arguments, places);
    struct text listing = {0};
    struct error error;
    struct policy *policy = policy_load(&source, &error);

    if (!policy)
        return exit_with(&error);
    if (arguments_get(arguments, "--json")) {
        listing_add_json(policy, &listing);
    } else {
        tell_user("the rules of %s", source.path);
        listing_add_table(policy, &listing);
    }
    fputs(text_string(&listing), stdout);
    text_free(&listing);
    policy_free(policy);
    return EXIT_HOLDS;
}

static const struct option_spec options[] = {OPTION_JSON, OPTION_ALLOWLIST, OPTION_PROJECT, {0}};

const struct command list_command = {"list",  "", 0, 0, "Show the rules, and where each comes from",
                                     options, run};
