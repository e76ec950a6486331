/* What the owner of a file, and so the box, can put on it beside its mode to keep it in its place. */
#pragma once

/* Takes all that it can of this off one entry of a folder, following no link. */
void locks_lift(int folder, const char *name);
