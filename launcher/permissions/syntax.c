#include "launcher/permissions/syntax.h"

#include <stdio.h>
#include <string.h>
#include <unistd.h>

#include "lib/base/embedded.h"
#include "lib/base/file.h"
#include "lib/process/process.h"

enum { TREE_LIMIT = 32 << 20 };

/* Closes `ends`. Its output is the tree, or else a complaint. */
static bool run_parser(const char *program, int input, int ends[2], struct text *output, struct error *error)
{
    char *script = (char *)embedded_find("launcher/permissions/assets/parse.sh");
    struct process process = {.words = (char *[]){"/bin/sh", "-c", script, (char *)program, NULL},
                              .environment = (char *[]){"GOMAXPROCS=1", "GOTRACEBACK=none", NULL},
                              .folder = "/",
                              .streams = {input, ends[1], ends[1]},
                              .leaves_terminal = true};
    pid_t pid = process_start(&process, error);

    close(ends[1]);

    bool is_read = pid > 0 && file_read_descriptor(ends[0], "its syntax tree", TREE_LIMIT, output, error);
    close(ends[0]);
    process_wait(&pid);
    return is_read;
}

static cJSON *read_tree(struct cursor output, struct error *error)
{
    cJSON *tree = json_parse(output, NULL);
    struct cursor complaint;

    if (tree)
        return tree;
    cursor_skip(&output, "<standard input>:");
    if (output.size && strchr("123456789", output.data[0]) && cursor_take_item(&output, '\n', &complaint))
        fail(error, "%.*s", CURSOR_FORMAT(complaint));
    else
        fail(error, "it is too long, or nested too deeply");
    return NULL;
}

cJSON *syntax_parse(const char *program, const char *line, struct error *error)
{
    if (strlen(line) > SYNTAX_LINE_LIMIT) {
        fail(error, "it is longer than %d KB", SYNTAX_LINE_LIMIT / 1024);
        return NULL;
    }

    FILE *input = tmpfile();
    struct text output = {0};
    cJSON *tree = NULL;
    int ends[2];

    if (!input || !file_write_all(fileno(input), cursor_of(line)) || lseek(fileno(input), 0, SEEK_SET) != 0
        || pipe(ends) != 0)
        fail_errno(error, "cannot hand it to " SYNTAX_PROGRAM);
    else if (run_parser(program, fileno(input), ends, &output, error))
        tree = read_tree(text_cursor(&output), error);
    if (input)
        fclose(input);
    text_free(&output);
    return tree;
}
