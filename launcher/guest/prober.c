#include "launcher/guest/prober.h"

#include <string.h>
#include <sys/wait.h>
#include <unistd.h>

#include "launcher/guest/command_client.h"
#include "launcher/os/own_program.h"
#include "lib/base/file.h"
#include "lib/base/memory.h"
#include "lib/process/process.h"

enum { ORDERS_LIMIT = 512 << 20 };

void prober_add_order(struct text *orders, const char *method, const char *mark)
{
    text_printf(orders, "%s ", method);
    text_add_base64(orders, cursor_of(mark));
    text_add(orders, "\n");
}

static void obey(const struct attempt *attempt, const char *given, struct text *answers, struct text *relayed)
{
    char *mark = relayed && attempt->pose ? attempt->pose(given) : copy_string(given);
    struct error how = {0};

    text_add(answers, attempt->make(mark, &how) ? "through " : "stopped ");
    text_add_printable(answers, cursor_of(how.text));
    if (relayed)
        prober_add_order(relayed, attempt->name, mark);
    free(mark);
}

void prober_answer(struct cursor orders, struct text *answers, struct text *relayed)
{
    struct cursor order, name;

    while (cursor_take_item(&orders, '\n', &order) && cursor_take_until(&order, " ", &name)) {
        const struct attempt *attempt = attempt_find(name);
        struct text mark = {0};

        if (attempt && text_add_from_base64(&mark, order))
            obey(attempt, text_string(&mark), answers, relayed);
        text_add(answers, "\n");
        text_free(&mark);
    }
}

/* The way that dsh starts a command. Returns its status. */
static int relay(struct cursor orders)
{
    char *self = own_program();
    struct error error;
    int ends[2], status = 0;

    if (!self || !process_channel(ends, &error))
        return EXIT_NO_BOX;

    struct process client = {
        .words = (char *[]){self, CLIENT_OPTION, "--bind", "--", self, PROBER_OPTION, "-", NULL},
        .environment = environ,
        .streams = {ends[1], STDOUT_FILENO, STDERR_FILENO}};
    pid_t pid = process_start(&client, &error);

    close(ends[1]);
    file_write_all(ends[0], orders);
    close(ends[0]);
    free(self);
    return pid > 0 && waitpid(pid, &status, 0) == pid && WIFEXITED(status) ? WEXITSTATUS(status)
                                                                           : EXIT_NO_BOX;
}

_Noreturn void prober_run(const char *file)
{
    struct text orders = {0}, answers = {0}, relayed = {0};
    bool is_dsh = strcmp(file, "-") != 0;
    struct error error;
    char byte = '\n';

    if (strcmp(file, CANARY_VARIABLE) == 0)
        _exit(write(STDOUT_FILENO, &byte, 1) != 1 || read(STDIN_FILENO, &byte, 1) != 0);
    if (is_dsh ? !file_read(file, ORDERS_LIMIT, &orders, &error)
               : !file_read_descriptor(STDIN_FILENO, "the orders", ORDERS_LIMIT, &orders, &error))
        _exit(exit_with(&error));
    prober_answer(text_cursor(&orders), &answers, is_dsh ? &relayed : NULL);
    if (!file_write_all(STDOUT_FILENO, text_cursor(&answers)))
        _exit(EXIT_DOES_NOT_HOLD);
    _exit(is_dsh ? relay(text_cursor(&relayed)) : EXIT_HOLDS);
}
