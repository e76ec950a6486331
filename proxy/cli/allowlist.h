/* The allowlist that a command is about. */
#pragma once

#include "lib/policy/edit.h"
#include "lib/policy/load.h"
#include "proxy/cli/command.h"

/* The one that --allowlist names, else the project's, which may be missing. For asking the rules only. */
struct policy_source allowlist_source(const struct arguments *arguments, const struct places *places);
/* Applies the edit, and prints what it did. */
MUST_CHECK bool allowlist_edit(struct edit *edit, const char *path, struct error *error);
