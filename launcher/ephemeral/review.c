#include "launcher/ephemeral/review.h"

#include <string.h>
#include <unistd.h>

#include "launcher/ephemeral/disk.h"
#include "launcher/git/checkout.h"
#include "launcher/os/terminal.h"
#include "launcher/paths/choose.h"
#include "launcher/workspace/guard.h"
#include "launcher/workspace/scope_choice.h"
#include "lib/base/memory.h"

enum outcome { OUTCOME_KEEP, OUTCOME_APPLY, OUTCOME_DROP, OUTCOME_DIFF };

static enum outcome ask_outcome(void)
{
    static const char *const words[] = {
        [OUTCOME_KEEP] = "keep", [OUTCOME_DROP] = "drop", [OUTCOME_DIFF] = "diff"};

    return (enum outcome)terminal_ask(
        "to apply them, \"drop\" to discard them or \"diff\" to see them; press Enter to keep them for later",
        words, COUNT_OF(words));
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
    return kept_delegate(act, job, &confinement, answer, error);
}

static void tell_kept(const char *id)
{
    tell_user("the workspace is untouched, and the changes are kept:\n"
              "  dsh-airlock --diff %s\n  dsh-airlock --apply %s\n  dsh-airlock --drop %s",
              id, id, id);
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

/* Returns whether all was applied. */
static bool tell_applied(const struct kept_run *run, struct cursor held, const struct text *notes)
{
    struct text text = {0};
    struct cursor heading = cursor_of("the apply did not finish");

    cursor_take_until(&held, "\n", &heading);
    text_printf(&text, "%.*s\n%s%.*s", CURSOR_FORMAT(heading), text_string(notes), CURSOR_FORMAT(held));
    if (held.size) {
        text_add(&text, "The run's versions stay in ");
        text_add_printable(&text, cursor_of(run->copies));
        text_add_printable(&text, cursor_of(run->workspace));
        text_printf(&text, "\nSee them with --diff %s, take what you need, and then --drop %s", run->id,
                    run->id);
    }
    tell_user("%s", text_string(&text));
    text_free(&text);
    return !held.size;
}

bool review_apply(struct kept_run *run, bool *is_whole, struct error *error)
{
    struct run_paths paths;
    struct text answer = {0}, notes = {0};
    bool done = review_open(&paths, run, error)
        && apply_guarded((struct job){run, &paths.boundary}, &answer, &notes, error);

    if (done || notes.size)
        *is_whole = tell_applied(run, text_cursor(&answer), &notes);
    for (size_t i = 0; done && i < run->trees.count; i++)
        done = disk_flush(run->trees.items[i], error);
    text_free(&answer);
    text_free(&notes);
    run_paths_free(&paths);
    return done && (!*is_whole || kept_remove(run, error));
}

/* For the jobs that change no real tree. */
static bool look(ephemeral_job *act, struct kept_run *run, FILE *out, struct text *answer,
                 struct error *error)
{
    struct run_paths paths;
    bool done = review_open(&paths, run, error)
        && delegate(act, (struct job){run, &paths.boundary, .out = out}, answer, error);

    run_paths_free(&paths);
    return done;
}

bool review_diff(struct kept_run *run, struct error *error)
{
    return look(job_diff, run, stdout, NULL, error);
}

bool review_drop(struct kept_run *run, struct error *error)
{
    if (!kept_remove(run, error))
        return false;
    tell_user("dropped ephemeral run %s", run->id);
    return true;
}

static bool follow_answer(struct kept_run *run, struct error *error)
{
    enum outcome outcome;
    bool is_whole;

    while ((outcome = ask_outcome()) == OUTCOME_DIFF)
        if (!look(job_diff, run, stderr, NULL, error))
            tell_user("%s", error->text);
    if (outcome == OUTCOME_KEEP)
        tell_kept(run->id);
    return outcome == OUTCOME_KEEP
        || (outcome == OUTCOME_APPLY ? review_apply(run, &is_whole, error) : review_drop(run, error));
}

bool review_at_end(struct kept_run *run, bool asks, struct error *error)
{
    struct text listing = {0};

    if (!look(job_list, run, NULL, &listing, error))
        return false;
    if (!listing.size) {
        text_free(&listing);
        tell_user("ephemeral run %s changed nothing, and is gone", run->id);
        return kept_remove(run, error);
    }
    tell_user("%s", listing.data);
    text_free(&listing);
    if (asks)
        return follow_answer(run, error);
    tell_kept(run->id);
    return true;
}
