/* The sign-in URLs of the consoles that are running, kept in the state folder, which no box can see.
 * An entry counts only while its proxy holds the lock on it, so a killed proxy leaves none. */
#pragma once

#include "lib/base/places.h"
#include "lib/base/string_list.h"

/* Returns a descriptor to keep open for as long as the console runs, or -1. `title` says whose it is. */
int directory_enter(const struct places *places, const char *url, const char *title, struct error *error);
/* Adds a URL and a title for each console of the project, or of any project if `places` names none. */
void directory_list(const struct places *places, struct strings *urls, struct strings *titles);
