/* Clears a fake home that every box could write. */
#pragma once

#include "lib/base/text.h"

#define SET_ASIDE ".dsh/earlier-home"

/* A helper's job. Moves to SET_ASIDE all but the protected folders and the settings that stay. */
MUST_CHECK bool set_aside_run(void *fake_home, struct text *answer, struct error *error);
