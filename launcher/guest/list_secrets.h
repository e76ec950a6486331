/* For the plugin secrets.mjs. */
#pragma once

#define SECRETS_OPTION "--list-secrets"

/* In dsh's box, so that dsh learns only of files that it can read: prints the list for a JSON file that holds
 * "paths" and "salt". Returns the exit status. */
int secrets_list_run(const char *file);
