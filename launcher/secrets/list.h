/* The secrets of some files, each with its stand-in, as proxy/inspect/workspace_secrets.h and the plugin
 * secrets.mjs take them. */
#pragma once

#include "lib/base/json.h"
#include "lib/base/string_list.h"
#include "lib/base/text.h"

enum { SECRET_FILE_LIMIT = 1 << 20, SECRET_COUNT_LIMIT = 20 * 1000, SECRETS_SIZE_LIMIT = 2 << 20 };

/* A stand-in follows from its name, the value and `salt`, without which it tells nothing of the value. A file
 * that `read` cannot read has no secrets. NULL past a limit. */
cJSON *secrets_list(const struct strings *paths, const char *salt,
                    bool (*read)(const char *path, size_t limit, struct text *content), struct error *error);
