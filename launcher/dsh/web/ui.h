/* Turns a request for a box into a request for dsh's web UI behind the UI proxy. */
#pragma once

#include "launcher/dsh/launch.h"

/* It must outlive the request. */
struct ui {
    const struct run_paths *paths;
    const struct strings *words; /* dsh's arguments, or NULL for just the profile */
    const char *settings_path;   /* for --setup: these two are writable, and the agent has no tools */
    const char *credentials_path;
};

/* Once the box has started, the sign-in URL is printed and opened. The caller adds choices_rules(). */
MUST_CHECK bool ui_prepare(struct ui *ui, const struct choices *choices, struct run_request *request,
                           struct error *error);
/* What DSH_PORT says; 0 where it is not set. */
MUST_CHECK bool ui_read_port(uint16_t *port, struct error *error);
