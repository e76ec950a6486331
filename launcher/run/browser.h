/* The user's browser, which runs outside the box. */
#pragma once

#include "launcher/paths/boundary.h"

/* For the web UI. On a Mac it prefers a browser that contains the page, and says so. Does nothing under
 * DSH_AIRLOCK_NO_BROWSER. Waits a moment, to see the opener fail. Other users of the machine can read the URL
 * on its command line. */
MUST_CHECK bool browser_open(const struct boundary *boundary, const char *url, struct error *error);
/* For a launcher that is about to enter other namespaces, which the browser must not inherit: starts a
 * process that stays here, and runs the opener from then on. */
MUST_CHECK bool browser_start_helper(struct error *error);
/* Opens the console by its one-time URL, and says how else to find it. No URL is printed, since the box
 * shares the terminal. */
void browser_open_console(const struct boundary *boundary, const char *ticket_url);
