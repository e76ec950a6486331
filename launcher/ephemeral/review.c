#include "launcher/ephemeral/review.h"

#include <string.h>

#include "launcher/ephemeral/apply.h"
#include "launcher/ephemeral/diff.h"
#include "launcher/ephemeral/listing.h"
#include "launcher/git/checkout.h"
#include "launcher/os/terminal.h"
#include "launcher/paths/choose.h"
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

struct review {
    struct kept_run *run;
    struct run_paths paths; /* of the real workspace */
    struct changes changes;
};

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

/* Free the review whatever the result. */
static bool review_open(struct review *review, struct kept_run *run, struct error *error)
{
    *review = (struct review){run};
    return kept_close_copy(run, error)
        && run_paths_choose(&review->paths,
                            &(struct paths_choice){.project = run->project,
                                                   .workspace = run->workspace,
                                                   .git_dir = git_dir_of(run)},
                            error)
        && (strcmp(review->paths.boundary.workspace, run->workspace) == 0
            || fail(error, "%s now leads to another folder; put the workspace back first", run->workspace))
        && changes_find(&review->changes, run, &review->paths.boundary, error);
}

static void review_free(struct review *review)
{
    changes_free(&review->changes);
    run_paths_free(&review->paths);
}

static void add_count(struct text *text, size_t count)
{
    text_printf(text, "%zu change%s", count, count == 1 ? "" : "s");
}

static void add_held(struct text *text, const struct changes *changes)
{
    size_t held = changes_count_held(changes);

    if (!held)
        return;
    add_count(text, held);
    text_printf(text, " %s held back:\n", held == 1 ? "is" : "are");
    listing_add(text, changes, true);
}

static void tell_text(struct text *text)
{
    tell_user("%s", text_string(text));
    text_free(text);
}

static void tell_changes(const struct review *review)
{
    struct text text = {0};

    text_printf(&text, "ephemeral run %s made ", review->run->id);
    add_count(&text, review->changes.count);
    text_add(&text, " to its copy:\n");
    listing_add(&text, &review->changes, false);
    add_held(&text, &review->changes);
    tell_text(&text);
}

static void tell_kept(const char *id)
{
    tell_user("the workspace is untouched, and the changes are kept:\n"
              "  dsh-airlock --diff %s\n  dsh-airlock --apply %s\n  dsh-airlock --drop %s",
              id, id, id);
}

static bool apply(struct review *review, bool *is_whole, struct error *error)
{
    const struct kept_run *run = review->run;
    struct text text = {0}, notes = {0};
    bool is_safe = apply_changes(&review->changes, &review->paths.boundary, &notes, error);
    size_t held = changes_count_held(&review->changes);

    text_add(&text, "applied ");
    add_count(&text, review->changes.count - held);
    text_printf(&text, " of ephemeral run %s to ", run->id);
    text_add_printable(&text, cursor_of(run->workspace));
    text_printf(&text, "\n%s", text_string(&notes));
    add_held(&text, &review->changes);
    if (held) {
        text_add(&text, "The run's versions stay in ");
        text_add_printable(&text, cursor_of(run->copies));
        text_add_printable(&text, cursor_of(run->workspace));
        text_printf(&text, "\nSee them with --diff %s, take what you need, and then --drop %s", run->id,
                    run->id);
    }
    tell_text(&text);
    text_free(&notes);
    *is_whole = !held;
    return is_safe && (held || kept_remove(run, error));
}

bool review_drop(struct kept_run *run, struct error *error)
{
    if (!kept_remove(run, error))
        return false;
    tell_user("dropped ephemeral run %s", run->id);
    return true;
}

/* The user may have thought for a while, so what is applied is looked up afresh. */
static bool follow_answer(struct review *review, struct error *error)
{
    enum outcome outcome;
    bool is_whole;

    while ((outcome = ask_outcome()) == OUTCOME_DIFF)
        if (!diff_print(&review->changes, stderr, error))
            tell_user("%s", error->text);
    if (outcome == OUTCOME_KEEP)
        tell_kept(review->run->id);
    return outcome == OUTCOME_KEEP
        || (outcome == OUTCOME_APPLY ? review_apply(review->run, &is_whole, error)
                                     : review_drop(review->run, error));
}

bool review_at_end(struct kept_run *run, bool asks, struct error *error)
{
    struct review review;
    bool done = review_open(&review, run, error);

    if (done && !review.changes.count) {
        tell_user("ephemeral run %s changed nothing, and is gone", run->id);
        done = kept_remove(run, error);
    } else if (done) {
        tell_changes(&review);
        if (asks)
            done = follow_answer(&review, error);
        else
            tell_kept(run->id);
    }
    review_free(&review);
    return done;
}

bool review_apply(struct kept_run *run, bool *is_whole, struct error *error)
{
    struct review review;
    bool done = review_open(&review, run, error) && apply(&review, is_whole, error);

    review_free(&review);
    return done;
}

bool review_diff(struct kept_run *run, struct error *error)
{
    struct review review;
    bool done = review_open(&review, run, error) && diff_print(&review.changes, stdout, error);

    review_free(&review);
    return done;
}
