/* Who made an attempt. Only a launcher's proxy can tell, by the box whose socket it came to. */
#pragma once

#include "lib/base/cursor.h"

enum source { SOURCE_UNKNOWN, SOURCE_DSH, SOURCE_COMMAND, SOURCES };

/* NULL for SOURCE_UNKNOWN. */
const char *source_name(enum source source);
enum source source_named(struct cursor name);
