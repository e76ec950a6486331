/* The proof's fake services, for tests: fake_services FOLDER prints their port, and serves until its input
 * ends. See launcher/checks/fakes/fakes.h for the files that it writes. */
#include <stdio.h>

#include "launcher/checks/fakes/fakes.h"

int main(int count, char **words)
{
    struct fakes fakes;
    struct error error;

    program_name = "fake_services";
    if (count != 2) {
        tell_user("usage: fake_services FOLDER");
        return EXIT_BAD_INPUT;
    }

    bool started = fakes_start(&fakes, words[1], &error);
    if (started) {
        printf("port %u\n", fakes.port);
        fflush(stdout);
        while (getchar() != EOF)
            continue;
    }
    fakes_stop(&fakes);
    return started ? EXIT_HOLDS : exit_with(&error);
}
