/* A subcommand of airlock-proxy. Each has a file of its own, and a row in main.c. */
#pragma once

#include "lib/base/options.h"
#include "lib/base/places.h"

struct command {
    const char *name;
    const char *operands; /* as the help shows them */
    size_t least_operands, most_operands;
    const char *summary;
    const struct option_spec *options;
    /* Returns the exit status. `places` follows --project. */
    int (*run)(const struct arguments *arguments, const struct places *places);
};

/* clang-format off */
#define OPTION_PROJECT {"--project", "NAME", "use this project's allowlist, keys and logs"}
#define OPTION_ALLOWLIST {"--allowlist", "FILE", "use this allowlist instead of the default one"}
#define OPTION_PUBLIC_KEY {"--key", "FILE", "check the logs against this public key instead of this machine's"}
#define OPTION_JSON {"--json", NULL, "print JSON"}
/* clang-format on */
