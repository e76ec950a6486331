#include "launcher/sandbox/linux/bubblewrap.h"

#include <ctype.h>
#include <string.h>
#include <unistd.h>

#include "launcher/sandbox/linux/mounts.h"
#include "lib/base/memory.h"
#include "lib/base/profile.h"

static void add_option(struct strings *words, const char *option, const char *first, const char *second)
{
    strings_add(words, option);
    strings_add(words, first);
    if (second)
        strings_add(words, second);
}

void bubblewrap_render(const struct box_plan *plan, int filter, struct strings *words)
{
    add_option(words, "--dev-bind", plan->root, "/"); /* each mount in it says whether devices work */
    profile_words("linux/mounts.txt", "bwrap", words);
    if (!plan->shared || plan->shared->network < 0)
        strings_add(words, "--unshare-net");
    strings_add(words, "--seccomp");
    strings_printf(words, "%d", filter);
    if (plan->is_superuser)
        add_option(words, "--remount-ro", "/proc", NULL); /* or the host's sysctls could be written */
    add_option(words, "--chdir", plan->workspace, NULL);
}

static bool needs_no_quotes(uint8_t byte)
{
    return isalnum(byte) || strchr("/._-+", byte);
}

/* One option a line, quoted for a shell. */
static void add_command(struct text *text, const struct strings *words)
{
    text_add(text, "bwrap");
    for (size_t i = 0; i < words->count; i++) {
        struct cursor word = cursor_of(words->items[i]);
        struct text quoted = {0};

        text_add(text, cursor_starts_with(word, "--") ? " \\\n  " : " ");
        text_add_shell_word(&quoted, word);
        text_add_printable(text, cursor_is_all(word, needs_no_quotes) ? word : text_cursor(&quoted));
        text_free(&quoted);
    }
    text_add(text, "\n");
}

char *bubblewrap_describe(const struct box_plan *plan)
{
    struct mounts mounts = {0};
    struct strings words = {0};
    struct text text = {0};

    mounts_list(plan, &mounts);
    bubblewrap_render(plan, STDERR_FILENO + 1, &words);

    char *steps = mounts_format(&mounts);
    text_printf(&text, "# The box's root, step by step. What is not here is out of reach.\n%s\n", steps);
    add_command(&text, &words);
    free(steps);
    strings_free(&words);
    mounts_free(&mounts);
    return text_release(&text);
}
