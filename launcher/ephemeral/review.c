#include "launcher/ephemeral/review.h"

#include <signal.h>

#include "launcher/ephemeral/copier.h"
#include "launcher/ephemeral/disk.h"
#include "launcher/os/terminal.h"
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

static void tell_kept(const char *id)
{
    tell_user("the workspace is untouched, and the changes are kept:\n"
              "  dsh-airlock --diff %s\n  dsh-airlock --apply %s\n  dsh-airlock --drop %s",
              id, id, id);
}

static void tell_held(const struct kept_run *run, const char *held)
{
    struct text place = {0};

    text_add_printable(&place, cursor_of(run->copies));
    text_add_printable(&place, cursor_of(run->workspace));
    tell_user(
        "%sThe run's versions stay in %s\nSee them with --diff %s, take what you need, and then --drop %s",
        held, place.data, run->id, run->id);
    text_free(&place);
}

bool review_apply(struct kept_run *run, bool *is_whole, struct error *error)
{
    struct text held = {0}, notes = {0};
    bool done = copier_review(job_apply, (struct job){run}, &held, &notes, error);

    if (notes.size)
        tell_user("%s%s", done ? "" : "the apply did not finish\n", notes.data);
    if (held.size)
        tell_held(run, held.data);
    *is_whole = !held.size;
    for (size_t i = 0; done && i < run->trees.count; i++)
        done = disk_flush(run->trees.items[i], error);
    text_free(&held);
    text_free(&notes);
    return done && (!*is_whole || kept_remove(run, error));
}

bool review_diff(struct kept_run *run, struct error *error)
{
    signal(SIGPIPE, SIG_IGN); /* a pager may end first */
    return copier_review(job_diff, (struct job){run, .out = stdout}, NULL, NULL, error);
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
        if (!copier_review(job_diff, (struct job){run}, NULL, NULL, error))
            tell_user("%s", error->text);
    if (outcome == OUTCOME_KEEP)
        tell_kept(run->id);
    return outcome == OUTCOME_KEEP
        || (outcome == OUTCOME_APPLY ? review_apply(run, &is_whole, error) : review_drop(run, error));
}

bool review_at_end(struct kept_run *run, bool asks, struct error *error)
{
    struct text listing = {0};

    if (!copier_review(job_list, (struct job){run}, &listing, NULL, error))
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
