#include "launcher/ephemeral/ephemeral.h"

#include <signal.h>

#include "launcher/ephemeral/copier.h"
#include "launcher/ephemeral/disk.h"
#include "launcher/ephemeral/review.h"
#include "launcher/run/browser.h"
#include "launcher/run/log_copy.h"
#include "launcher/workspace/shared_repository.h"
#include "lib/base/file.h"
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

/* Also gives the box its throwaway home. */
static bool take_inventory(struct kept_run *run, struct run_paths *paths, struct text *foreign,
                           struct error *error)
{
    char *home = format_string("%s/scratch/home", run->folder);
    struct confinement confinement = {.copies_files = true};
    bool done = folder_make(home, error);

    if (done) {
        strings_add_all(&confinement.readable, &run->trees);
        strings_add(&confinement.readable, paths->boundary.home);
        strings_add(&confinement.writable, home);
        strings_printf(&confinement.writable, "%s/original", run->folder);
        done = copier_run(job_take_inventory, (struct job){run, &paths->boundary, home}, &confinement,
                          foreign, error);
    }
    done = done && run_paths_set_home(paths, home, error);
    paths->has_scratch_home = true;
    free(home);
    return done;
}

static bool clone_tree(const struct kept_run *run, const char *tree, struct error *cause)
{
    char *copy = format_string("%s%s", run->copies, tree), *parent = folder_of(copy);
    bool is_cloned = folder_make(parent, cause) && disk_clone(tree, copy, cause);

    free(parent);
    free(copy);
    return is_cloned;
}

/* In the cheapest way that works: an overlay, a clone, or file by file. */
static bool copy_workspace(struct kept_run *run, const struct text *foreign, bool is_full,
                           struct error *error)
{
    struct confinement confinement = {.copies_files = true};
    struct error cause = {""};
    struct strings uncloned = {0};

    /* An overlay's namespace has a number for one user and one group, and the kernel copies up no other's
     * file. */
    if (!is_full && foreign->size)
        fail(&cause, "%s has another owner or group, or lies on another disk", foreign->data);
    else if (!is_full)
        run->is_overlay = disk_enter_overlay(run, &cause);
    if (run->is_overlay)
        return true;
    for (size_t i = 0; i < run->trees.count; i++)
        if (!clone_tree(run, run->trees.items[i], &cause))
            strings_add(&uncloned, run->trees.items[i]);
    if (uncloned.count && *cause.text)
        tell_user("copying every file, which takes longer: %s", cause.text);
    strings_add_all(&confinement.readable, &run->trees);
    strings_printf(&confinement.readable, "%s/original", run->folder);
    strings_add(&confinement.writable, run->copies);
    strings_printf(&confinement.writable, "%s/copied", run->folder);

    bool done = copier_run(job_copy, (struct job){run, .uncloned = &uncloned}, &confinement, NULL, error);
    strings_free(&uncloned);
    return done;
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
    struct text foreign = {0};

    run_normalise_process();
    terminal_note(&ephemeral->terminal);
    run->command = describe(words);
    choose_trees(run, paths);
    ephemeral->is_saved = prepare_log(paths, request->proxy.log, error) && browser_start_helper(error)
        && kept_create(run, &paths->places, error) && take_inventory(run, paths, &foreign, error)
        && copy_workspace(run, &foreign, is_full_copy, error) && kept_save(run, error);
    text_free(&foreign);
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
