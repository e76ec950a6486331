/* Reads a .env file. */
#pragma once

#include "lib/base/json.h"

/* NAME=VALUE lines as an object; the last of a name wins. Any other line becomes a name with no value. */
cJSON *assignments_parse(struct cursor content);
