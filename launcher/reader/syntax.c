#include "launcher/reader/syntax.h"

#include <string.h>
#include <sys/resource.h>
#include <unistd.h>

#include "lib/base/file.h"
#include "lib/process/process.h"

enum { TREE_LIMIT = 32 << 20, CPU_LIMIT_S = 2, MEMORY_LIMIT = 256 << 20 };

/* process_start() lists our descriptors, which a confined process cannot. macOS has no limit on memory. */
static _Noreturn void become_parser(const char *program, const int input[2], const int output[2])
{
    close(input[1]);
    close(output[0]);
    setrlimit(RLIMIT_CPU, &(struct rlimit){CPU_LIMIT_S, CPU_LIMIT_S});
    setrlimit(RLIMIT_DATA, &(struct rlimit){MEMORY_LIMIT, MEMORY_LIMIT});
    if (dup2(input[0], STDIN_FILENO) >= 0 && dup2(output[1], STDOUT_FILENO) >= 0
        && dup2(output[1], STDERR_FILENO) >= 0)
        execve(program, (char *[]){(char *)program, "-ln=bash", "-tojson", NULL},
               (char *[]){"GOMAXPROCS=1", "GOTRACEBACK=none", NULL});
    _exit(EXIT_NOT_FOUND);
}

/* Its output is the tree, or else a complaint. It reads all of the line before it writes. */
static bool run_parser(const char *program, const char *line, struct text *tree, struct error *error)
{
    int input[2], output[2];
    pid_t pid;

    signal(SIGPIPE, SIG_IGN);
    if (pipe(input) != 0 || pipe(output) != 0 || (pid = fork()) < 0)
        return fail_errno(error, "cannot start %s", program);
    if (pid == 0)
        become_parser(program, input, output);
    close(input[0]);
    close(output[1]);
    file_write_all(input[1], cursor_of(line));
    close(input[1]);

    bool is_read = file_read_descriptor(output[0], "its syntax tree", TREE_LIMIT, tree, error);
    close(output[0]);
    process_wait(&pid);
    return is_read;
}

static cJSON *read_tree(const char *program, struct cursor output, struct error *error)
{
    cJSON *tree = json_parse(output, NULL);
    struct cursor complaint;

    if (tree)
        return tree;
    cursor_skip(&output, "<standard input>:");
    if (output.size && strchr("123456789", output.data[0]) && cursor_take_item(&output, '\n', &complaint))
        fail(error, "%.*s", CURSOR_FORMAT(complaint));
    else
        fail(error, "it is too long or nested too deeply, or %s is a wrapper and not the program itself",
             program);
    return NULL;
}

cJSON *syntax_parse(const char *program, const char *line, struct error *error)
{
    struct text output = {0};
    cJSON *tree = NULL;

    if (strlen(line) > SYNTAX_LINE_LIMIT)
        fail(error, "it is longer than %d KB", SYNTAX_LINE_LIMIT / 1024);
    else if (run_parser(program, line, &output, error))
        tree = read_tree(program, text_cursor(&output), error);
    text_free(&output);
    return tree;
}
