/* cJSON, without the leniency that lets two readers disagree about one document. */
#pragma once

#include <cjson/cJSON.h>

#include "lib/base/cursor.h"
#include "lib/base/error.h"

/* Refuses broken UTF-8, NUL, a key given twice, and anything after the value. Free with cJSON_Delete(). */
cJSON *json_parse(struct cursor source, struct error *error);

/* A member by its exact name. NULL, false or 0 where it is absent or of another type. */
const cJSON *json_member(const cJSON *object, const char *name);
const char *json_string(const cJSON *object, const char *name);
bool json_flag(const cJSON *object, const char *name);
uint64_t json_count(const cJSON *object, const char *name);
