#include "lib/keys/placeholders.h"
#include "proxy/cli/command.h"

static int run(const struct arguments *arguments, const struct places *places)
{
    struct error error;
    struct authority *authority = standalone_authority(places, &error);

    if (!authority)
        return exit_with(&error);
    fputs(authority_certificate(authority), stdout);
    authority_free(authority);
    return EXIT_HOLDS;
}

static const struct option_spec options[] = {OPTION_PROJECT, {0}};

const struct command ca_command = {
    "ca", "", 0, 0, "Print the certificate of the standalone proxy's authority", options, run};
