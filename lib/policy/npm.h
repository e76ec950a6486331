/* Finds the registries that the user's own npm downloads from. */
#pragma once

#include "lib/base/string_list.h"

/* Adds their URLs, scoped ones included. Runs npm where no workspace has a say: neither through its .npmrc,
 * nor by putting a program of that name on PATH. */
MUST_CHECK bool npm_registries(const char *home, struct strings *urls, struct error *error);
