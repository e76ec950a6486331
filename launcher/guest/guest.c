#include "launcher/guest/guest.h"

#include <string.h>
#include <unistd.h>

#include "launcher/guest/backend.h"
#include "launcher/guest/command_client.h"
#include "launcher/guest/connect.h"
#include "launcher/guest/init.h"
#include "launcher/guest/list_secrets.h"
#include "launcher/guest/prober.h"

void guest_run(int count, char **words)
{
    if (count == 3 && strcmp(words[1], INIT_OPTION) == 0)
        init_run(words[2]);
    if (count == 3 && strcmp(words[1], PROBER_OPTION) == 0)
        prober_run(words[2]);
    if (count > 1 && strcmp(words[1], CLIENT_OPTION) == 0)
        _exit(command_client_run(words + 2));
    /* The kernel calls us so for the wrapper, whose first line names us. */
    if (count > 2 && strcmp(words[1], AS_GIT_OPTION) == 0 && guest_backend.act_as_git) {
        guest_backend.act_as_git();
        words[1] = "/bin/sh";
        execv(words[1], words + 1);
        _exit(EXIT_CANNOT_RUN);
    }
    if (count == 3 && strcmp(words[1], SECRETS_OPTION) == 0)
        _exit(secrets_list_run(words[2]));
    if (count == 4 && strcmp(words[1], CONNECT_OPTION) == 0)
        _exit(connect_run(words[2], words[3]));
}
