#include "launcher/ephemeral/confined/diff.h"

#include <stdio.h>
#include <string.h>
#include <sys/wait.h>
#include <unistd.h>

#include "launcher/ephemeral/confined/entry.h"
#include "launcher/ephemeral/confined/jobs.h"
#include "launcher/ephemeral/confined/listing.h"
#include "lib/base/file.h"
#include "lib/base/memory.h"
#include "lib/process/process.h"

enum { FILE_LIMIT = 8 << 20, OUTPUT_LIMIT = 8 * FILE_LIMIT };

/* diff gets descriptors, so it follows no link and sees no name. What is no file counts as empty. */
static void add_operand(const char *path, struct strings *words, struct descriptors *kept)
{
    int fd = descriptors_add(kept, path_open(path));

    if (fd >= 0)
        strings_printf(words, "/dev/fd/%d", fd);
    else
        strings_add(words, "/dev/null");
}

/* Status 1 says that the files differ. */
static bool ends_well(pid_t pid)
{
    int status;

    return waitpid(pid, &status, 0) == pid && WIFEXITED(status) && WEXITSTATUS(status) <= 1;
}

static bool run_diff(const char *real, const char *source, struct text *output, struct error *error)
{
    struct strings words = {0};
    struct process process = {.environment = (char *[]){NULL}};
    int ends[2];

    if (pipe(ends) != 0)
        return fail_errno(error, "cannot make a pipe");
    strings_add(&words, DIFF_PROGRAM);
    strings_add(&words, "-u");
    add_operand(real, &words, &process.kept);
    add_operand(source, &words, &process.kept);
    process.words = words.items;
    memcpy(process.streams, (int[]){-1, ends[1], STDERR_FILENO}, sizeof process.streams);

    pid_t pid = process_start(&process, error);
    close(ends[1]);

    bool ran = pid > 0 && file_read_descriptor(ends[0], "the output of diff", OUTPUT_LIMIT, output, error);
    close(ends[0]);
    if (pid > 0 && !ends_well(pid) && ran)
        ran = fail(error, DIFF_PROGRAM " failed, so not every change is shown");
    descriptors_close(&process.kept);
    strings_free(&words);
    return ran;
}

/* Leaves out diff's own heading. helper_do() shows the control codes. */
static void add_hunks(struct text *text, struct cursor output)
{
    struct cursor heading;

    if (output.size && !cursor_take_until(&output, "\n@@", &heading)) {
        text_add(text, "(binary)\n");
        return;
    }
    text_add(text, output.size ? "@@" : "");
    text_add_bytes(text, output);
}

static bool add_difference(struct text *text, const struct changes *changes, const struct change *change,
                           struct error *error)
{
    if (!S_ISREG(change->then.mode) && !S_ISREG(change->now.mode))
        return true;
    if (entry_stamp(change->path).size > FILE_LIMIT || change->now.size > FILE_LIMIT) {
        text_add(text, "(too large to show)\n");
        return true;
    }

    char *source = change_source(changes, change);
    struct text output = {0};
    bool ran = run_diff(change->path, source, &output, error);

    add_hunks(text, text_cursor(&output));
    text_free(&output);
    free(source);
    return ran;
}

/* Git's own files come last. Of those, its objects and sample hooks are only counted. */
bool diff_print(const struct changes *changes, struct error *error)
{
    bool printed =
        access(DIFF_PROGRAM, X_OK) == 0 || fail(error, "there is no " DIFF_PROGRAM "; install diffutils");
    size_t left_out = 0;

    for (size_t i = 0; printed && !ferror(stderr) && i < 2 * changes->count; i++) {
        const struct change *change = &changes->items[i < changes->count ? i : i - changes->count];
        bool is_git_s = change->repository_size > 0;
        struct text text = {0};

        if (is_git_s != (i >= changes->count))
            continue;
        if (change->is_object || (is_git_s && cursor_ends_with(cursor_of(change->path), ".sample"))) {
            left_out++;
            continue;
        }
        listing_add_change(&text, changes, change);
        printed = add_difference(&text, changes, change, error);
        fwrite(text_string(&text), 1, text.size, stderr);
        text_free(&text);
    }
    if (left_out)
        fprintf(stderr, "  and %zu of git's objects and sample hooks\n", left_out);
    return printed;
}
