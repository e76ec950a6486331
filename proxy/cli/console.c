#include "lib/base/text.h"
#include "proxy/cli/command.h"
#include "proxy/console/directory.h"

static void add_entry(struct text *output, const char *url, const char *title, bool as_json)
{
    if (as_json) {
        text_add(output, output->size ? ",\n{\"url\":" : "{\"url\":");
        text_add_json(output, cursor_of(url));
        text_add(output, ",\"title\":");
        text_add_json(output, cursor_of(title));
        text_add(output, "}");
    } else {
        text_printf(output, "%s  ", url);
        text_add_printable(output, cursor_of(title));
        text_add(output, "\n");
    }
}

static int run(const struct arguments *arguments, const struct places *places)
{
    bool as_json = arguments_get(arguments, "--json");
    struct strings urls = {0}, titles = {0};
    struct text output = {0};

    directory_list(places, &urls, &titles);
    for (size_t i = 0; i < urls.count; i++)
        add_entry(&output, urls.items[i], titles.items[i], as_json);
    printf(as_json ? "[%s]\n" : "%s", text_string(&output));

    bool has_any = urls.count > 0;
    if (!has_any)
        tell_user("no console is running; dsh-airlock, dsh-airlock --ask and serve --console PORT start one");
    text_free(&output);
    strings_free(&titles);
    strings_free(&urls);
    return has_any ? EXIT_HOLDS : EXIT_DOES_NOT_HOLD;
}

static const struct option_spec options[] = {OPTION_JSON, OPTION_PROJECT, {0}};

const struct command console_command = {"console", "", 0, 0, "Print the sign-in URL of each running console",
                                        options,   run};
