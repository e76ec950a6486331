/* The words after --run, read as dsh's own launcher reads them. */
#pragma once

#include "lib/base/string_list.h"

/* `profile` points into the words. */
struct invocation {
    const char *profile;    /* NULL where dsh boots nothing: --version, --help, plugin */
    struct strings patches; /* the user's own --patch files */
    struct strings rest;    /* all else, in order */
};

/* Takes the profile as a first word or as --profile NAME. Free the invocation whatever the result. */
MUST_CHECK bool invocation_parse(struct invocation *invocation, const struct strings *words,
                                 struct error *error);
bool invocation_is_plugin_command(const struct strings *words);
/* The profile that such a command is about. It points into the words. */
MUST_CHECK bool invocation_plugin_profile(const struct strings *words, const char **profile,
                                          struct error *error);
void invocation_free(struct invocation *invocation);
