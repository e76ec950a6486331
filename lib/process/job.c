/* helper_do(). A helper that has read hostile bytes must not reach the terminal, where it could read an
 * answer or type one. So what it prints comes through here, as text. */
#include <fcntl.h>
#include <stdlib.h>
#include <sys/socket.h>
#include <unistd.h>

#include "lib/process/helper.h"

struct start {
    const struct helper_job *job;
    int printed;
};

static void do_job(void *owner, int channel)
{
    const struct start *start = owner;
    struct text answer = {0};
    struct error error;

    signal(SIGPIPE, SIG_IGN); /* a pager may end first */
    close(STDERR_FILENO);
    fcntl(start->printed, F_DUPFD, STDERR_FILENO);

    bool is_done = start->job->run(start->job->owner, &answer, &error);
    shutdown(start->printed, SHUT_WR);
    MESSAGE_SEND(channel, is_done ? MESSAGE_READY : MESSAGE_ERROR,
                 with_text("text", is_done ? text_string(&answer) : error.text));
    text_free(&answer);
}

/* Closes `printed`. */
static void pass_on(int printed, FILE *out)
{
    FILE *in = fdopen(printed, "r");
    char *line = NULL;
    size_t capacity = 0;

    for (ssize_t size; in && !ferror(out) && (size = getline(&line, &capacity, in)) > 0;) {
        struct text shown = {0};

        text_add_printable_lines(&shown, (struct cursor){line, size});
        fputs(text_string(&shown), out);
        text_free(&shown);
    }
    fflush(out);
    free(line);
    if (in)
        fclose(in);
    else
        close(printed);
}

bool helper_do(const struct helper_job *job, struct text *answer, struct error *error)
{
    struct helper helper;
    struct message message = {.fd = -1};
    int ends[2];

    if (!process_channel(ends, error))
        return false;

    struct helper_task task = {do_job, &(struct start){job, ends[1]}, .confinement = job->confinement,
                               .keeps_terminal = true, .is_isolated = true};
    descriptors_add(&task.kept, ends[1]);
    for (size_t i = 0; i < job->kept.count; i++)
        descriptors_add(&task.kept, job->kept.items[i]);

    bool is_done = helper_start(&helper, &task, error);
    free(task.kept.items);
    close(ends[1]);
    pass_on(ends[0], job->out ? job->out : stderr);
    is_done = is_done
        && message_expect(helper.channel, HELPER_TO_PARENT, MESSAGE_READY, &message, HELPER_HAS_GONE, error);
    helper_end(&helper);
    if (is_done && answer)
        text_add_bytes(answer, cursor_of(json_string(message.body, "text")));
    message_free(&message);
    return is_done;
}

bool helper_parse(helper_step *run, void *owner, const char *home, struct text *answer, struct error *error)
{
    return helper_do(&(struct helper_job){run, owner, &(struct confinement){home}}, answer, error);
}
