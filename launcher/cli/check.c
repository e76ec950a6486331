#include "launcher/approvals/setup.h"
#include "launcher/cli/action.h"
#include "launcher/dsh/install.h"
#include "launcher/dsh/launch.h"

static bool has_dsh(const struct run_paths *paths)
{
    struct install install;
    struct error error;
    bool found = install_find(&install, &paths->boundary, &error);

    if (!found)
        tell_user("dsh's settings are not shown: %s", error.text);
    install_free(&install);
    return found;
}

static void print_composed(struct cursor composed)
{
    struct text shown = {0};

    for (struct cursor line; cursor_take_item(&composed, '\n', &line); text_add(&shown, "\n"))
        text_add_printable(&shown, line);
    if (shown.size)
        printf("\n# dsh's composed settings, for the web profile\n%s", text_string(&shown));
    text_free(&shown);
}

static int describe(const struct arguments *arguments, const struct run_paths *paths,
                    const struct choices *choices, struct run_request *request)
{
    struct text composed = {0};
    struct launch launch = {.choices = choices,
                            .words = &(struct strings){(char *[]){"web", NULL}, 1},
                            .needs_no_model = true,
                            .composed = &composed};
    struct error error, refusal;
    bool would_start = !has_dsh(paths) || launch_prepare(&launch, paths, request, &refusal);
    int status = run_describe(paths, request, stdout, &error) ? EXIT_HOLDS : exit_with(&error);

    if (status == EXIT_HOLDS)
        permissions_setup_describe(request, stdout);
    print_composed(text_cursor(&composed));
    text_free(&composed);
    fflush(stdout);
    if (would_start || status != EXIT_HOLDS)
        return status;
    tell_user("%s", refusal.text);
    return EXIT_DOES_NOT_HOLD;
}

int action_check(const struct arguments *arguments)
{
    return action_with_choices(arguments, false, describe);
}
