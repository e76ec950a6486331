/* The AGENTS.md and skills that the user has for dsh outside the box. */
#pragma once

#include "launcher/paths/run_paths.h"

/* Copies those that the fake home lacks, but for any file that may hold a key, and says what it did. */
MUST_CHECK bool own_setup_import(const struct run_paths *paths, struct error *error);
/* The first time that there are any for this fake home: asks at a terminal, or else names the command. */
MUST_CHECK bool own_setup_offer(const struct run_paths *paths, struct error *error);
