#include "launcher/box_config/git_advice.h"

#include <string.h>
#include <unistd.h>

#include "launcher/git/checkout.h"
#include "launcher/sandbox/backend.h"
#include "lib/base/memory.h"

struct advising {
    const struct box_plan *plan;
    const struct boundary *boundary;
    struct text lines;
};

void git_advise_option(struct text *advice, const char *what, const char *option, const char *path,
                       const char *more)
{
    struct text word = {0};

    text_add_shell_word(&word, cursor_of(path));
    text_printf(advice, "dsh-airlock: %s outside the box; if that is this project's, start with %s ", what,
                option);
    text_add_printable(advice, text_cursor(&word));
    text_printf(advice, "%s\n", more);
    text_free(&word);
}

static void advise(struct advising *advising, const char *what, const char *path, const char *option,
                   const char *more)
{
    if (path && access(path, F_OK) == 0 && plan_access(advising->plan, path) == BOX_HIDDEN
        && !boundary_is_private(advising->boundary, path))
        git_advise_option(&advising->lines, what, option, path, more);
}

static void advise_on_each(struct advising *advising, const char *what, const struct strings *paths,
                           const char *option)
{
    for (size_t i = 0; i < paths->count; i++)
        advise(advising, what, paths->items[i], option, "");
}

/* Seatbelt refuses a hidden file, where Linux has none, and git stops at an include that it is refused. */
static void advise_on_repository(struct advising *advising, const struct scan_report *report)
{
    advise_on_each(advising, "git keeps this folder's repository", &report->repository, "--git-dir");
    if (advising->lines.size)
        return;
    advise_on_each(advising, "the repository's objects lie", &report->objects, "--git-dir");
    advise_on_each(advising, "the repository borrows objects from", &report->alternates, "--read");
    if (!advising->lines.size && backend->guards_missing_paths)
        advise_on_each(advising, "the repository's settings include a file", &report->includes, "--read");
}

void git_advise(struct text *advice, const struct box_plan *plan, const struct boundary *boundary,
                const struct scan_report *report)
{
    struct advising advising = {plan, boundary};
    struct git_checkout checkout = {0};
    char *named = getenv("GIT_DIR") ? path_resolve(getenv("GIT_DIR"), NULL, NULL) : NULL;

    if (named) {
        advise(&advising, "GIT_DIR names a repository", named, "--git-dir",
               getenv("GIT_WORK_TREE") ? " --env GIT_DIR --env GIT_WORK_TREE" : " --env GIT_DIR");
    } else if (report->repository.count) {
        advise_on_repository(&advising, report);
    } else if (git_checkout_open_above(&checkout, boundary_original(boundary, boundary->workspace))) {
        advise(&advising, "this folder is part of a repository whose top lies", checkout.work_tree,
               "--workspace", "");
    }
    git_checkout_free(&checkout);
    free(named);
    text_add_bytes(advice, text_cursor(&advising.lines));
    text_free(&advising.lines);
}
