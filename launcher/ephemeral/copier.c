#include "launcher/ephemeral/copier.h"

#include <string.h>
#include <unistd.h>

#include "launcher/ephemeral/kept.h"
#include "launcher/git/checkout.h"
#include "launcher/paths/choose.h"
#include "launcher/workspace/guard.h"
#include "launcher/workspace/scope_choice.h"

bool copier_run(ephemeral_job *act, struct job job, struct confinement *confinement, struct text *answer,
                struct error *error)
{
    int kept[] = {job.run->lock, job.alive};

    confinement->home = job.run->user_home;
    confinement->walks_folders = true;

    bool done = helper_do(&(struct helper_job){act, &job, confinement, {kept, job.alive ? 2 : 1}, job.out},
                          answer, error);
    confinement_free(confinement);
    return done;
}

/* If the run was given a repository with --git-dir, so is its review, while the workspace still leads there.
 */
static const char *git_dir_of(const struct kept_run *run)
{
    const char *last = run->trees.items[run->trees.count - 1];
    struct git_checkout checkout;
    bool leads_there = git_checkout_open(&checkout, run->workspace) && strcmp(checkout.common, last) == 0;

    git_checkout_free(&checkout);
    return leads_there ? last : NULL;
}

/* Finds the paths of the real workspace. Free them whatever the result. */
static bool review_open(struct run_paths *paths, struct kept_run *run, struct error *error)
{
    struct paths_choice choice = {
        .project = run->project, .workspace = run->workspace, .git_dir = git_dir_of(run)};

    *paths = (struct run_paths){0};
    if (!kept_close_copy(run, error))
        return false;
    if (!run_paths_choose(paths, &choice, error))
        return false;
    return strcmp(paths->boundary.workspace, run->workspace) == 0
        || fail(error, "%s now leads to another folder; put the workspace back first", run->workspace);
}

/* The copy is writable since the box may have locked its files. Only an apply writes a real tree, and a
 * repository only while it is the workspace's. */
static bool delegate(ephemeral_job *act, struct job job, struct text *answer, struct error *error)
{
    const struct kept_run *run = job.run;
    struct confinement confinement = {.copies_files = true, .program = act == job_diff ? DIFF_PROGRAM : NULL};
    struct git_checkout checkout;
    struct scope scope;

    scope_find(&scope, job.boundary);
    /* What is tracked bears on what is protected, even where the repository was not copied. */
    if (git_checkout_open(&checkout, scope.workspace))
        scope_add_checkout(&scope, job.boundary, &checkout);
    git_checkout_free(&checkout);
    strings_add_all(&confinement.readable, &scope.outside_files);
    strings_add_all(&confinement.readable, &run->trees);
    strings_printf(&confinement.readable, "%s/original", run->folder);
    strings_printf(&confinement.readable, "%s/copied", run->folder);
    strings_add(&confinement.writable, run->copies);
    if (act == job_diff)
        strings_add(&confinement.writable, "/dev/null");
    if (act == job_apply)
        strings_add(&confinement.writable, run->workspace);
    if (act == job_apply && scope.shared_repository && strings_contain(&run->trees, scope.shared_repository))
        strings_add(&confinement.writable, scope.shared_repository);
    scope_free(&scope);
    return copier_run(act, job, &confinement, answer, error);
}

/* Afterwards the workspace is checked as after any run. If this process is killed, the watchdog waits for the
 * helper's end of a channel that carries nothing: with the watchdog's own, the helper could call off the
 * check. */
static bool apply_guarded(struct job job, struct text *answer, struct text *notes, struct error *error)
{
    struct guard guard = {0};
    int ends[2];

    if (!process_channel(ends, error))
        return false;
    job.alive = ends[1];

    /* No box runs here, so nothing is out of its reach. */
    bool done =
        guard_start_scan(&guard, job.boundary, (struct watchdog_task){.terms.protects_nothing = true}, error);
    done = done && guard_await_scan(&guard, job.boundary, error);
    done = done && guard_arm(&guard, false, ends[0], error);
    done = done && delegate(job_apply, job, answer, error);
    guard_finish(&guard, notes);
    guard_free(&guard);
    close(ends[0]);
    close(ends[1]);
    return done;
}

bool copier_review(ephemeral_job *act, struct job job, struct text *answer, struct text *notes,
                   struct error *error)
{
    struct run_paths paths;

    job.boundary = &paths.boundary;

    bool done = review_open(&paths, job.run, error)
        && (act == job_apply ? apply_guarded(job, answer, notes, error) : delegate(act, job, answer, error));
    run_paths_free(&paths);
    return done;
}
