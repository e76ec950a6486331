/* In dsh's box, in place of dsh's own sandbox: has the broker start a command in another box, and stands for
 * it. To dsh its streams, signals and status are the command's. */
#pragma once

#define CLIENT_OPTION "--command"
/* dsh knows by this that the sandbox failed, and not the command. */
#define CLIENT_FAILURE "dsh-airlock shell runner: "

/* `words` are dsh's options for bubblewrap, "--" and the command. Only whether a folder is bound for writing
 * counts. Returns the exit status. */
int command_client_run(char **words);
