#include "launcher/ephemeral/ephemeral.h"

#include <signal.h>

#include "launcher/ephemeral/copy.h"
#include "launcher/ephemeral/disk.h"
#include "launcher/ephemeral/review.h"
#include "launcher/run/browser.h"
#include "launcher/run/log_copy.h"
#include "launcher/workspace/shared_repository.h"
#include "lib/base/memory.h"

static void leave_copy(void *owner)
{
    struct ephemeral *ephemeral = owner;
    struct error error;

    if (ephemeral->has_left || !ephemeral->run.is_overlay)
        return;
    ephemeral->has_left = true;
    ephemeral->is_stuck = !disk_leave_overlay(&ephemeral->run, &error);
    if (ephemeral->is_stuck)
        tell_user("%s; ephemeral run %s is kept", error.text, ephemeral->run.id);
}

/* Nobody is asked where the run was told to end by something other than the user's keys. */
static void end(void *owner, int signal)
{
    struct ephemeral *ephemeral = owner;
    struct kept_run *run = &ephemeral->run;
    struct error error;

    leave_copy(ephemeral);
    if (ephemeral->has_ended || ephemeral->is_stuck)
        return;
    ephemeral->has_ended = true;

    bool asks = terminal_restore(&ephemeral->terminal) && signal != SIGTERM && signal != SIGHUP;
    if (!(ephemeral->is_saved ? review_at_end(run, asks, &error) : kept_remove(run, &error)))
        tell_user("ephemeral run %s: %s", run->id, error.text);
}

/* A worktree's commits go to its repository, so that is copied too. A bare one may hold the workspace. */
static void choose_trees(struct kept_run *run, const struct run_paths *paths)
{
    char *repository = git_shared_repository(&paths->boundary);

    run->workspace = copy_string(paths->boundary.workspace);
    if (!repository || !path_is_within(paths->boundary.workspace, repository))
        strings_add(&run->trees, paths->boundary.workspace);
    if (repository)
        strings_adopt(&run->trees, repository);
}

/* A --log in the workspace goes to the real one, so its folder is made there. */
static bool prepare_log(const struct run_paths *paths, const char *log, struct error *error)
{
    char *destination = NULL;
    bool is_ready = !log || log_copy_choose(&paths->boundary, log, &destination, error);

    free(destination);
    return is_ready;
}

static bool replace_home(const struct kept_run *run, struct run_paths *paths, struct error *error)
{
    char *home = format_string("%s/scratch/home", run->folder);
    bool replaced = copy_home(paths->boundary.home, home, error) && run_paths_set_home(paths, home, error);

    paths->has_scratch_home = true;
    free(home);
    return replaced;
}

/* For the list of kept runs. */
static char *describe(const struct strings *words)
{
    enum { SHOWN_LIMIT = 200 };
    struct text text = {0};

    for (size_t i = 0; i < words->count; i++)
        text_printf(&text, "%s%s", i ? " " : "", words->items[i]);

    char *command = format_string("%.*s", SHOWN_LIMIT, text.size ? text.data : "web");
    text_free(&text);
    return command;
}

static void announce(const struct kept_run *run)
{
    struct text workspace = {0};

    text_add_printable(&workspace, cursor_of(run->workspace));
    tell_user("ephemeral run %s works on a copy of %s", run->id, text_string(&workspace));
    text_free(&workspace);
}

bool ephemeral_begin(struct ephemeral *ephemeral, struct run_paths *paths, struct run_request *request,
                     const struct strings *words, bool is_full_copy, struct error *error)
{
    struct kept_run *run = &ephemeral->run;

    run_normalise_process();
    terminal_note(&ephemeral->terminal);
    run->command = describe(words);
    choose_trees(run, paths);
    ephemeral->is_saved = prepare_log(paths, request->proxy.log, error) && browser_start_helper(error)
        && kept_create(run, &paths->places, error) && replace_home(run, paths, error)
        && copy_trees(run, is_full_copy, error) && kept_save(run, error);
    if (!ephemeral->is_saved)
        return fail_within(error, "cannot start an ephemeral run");
    if (!run->is_overlay)
        boundary_move_trees(&paths->boundary, &run->trees, run->copies);
    request->ending = (struct run_ending){leave_copy, end, ephemeral};
    announce(run);
    return true;
}

void ephemeral_free(struct ephemeral *ephemeral)
{
    if (ephemeral->run.lock > 0)
        end(ephemeral, 0);
    kept_free(&ephemeral->run);
}
