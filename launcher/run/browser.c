#include "launcher/run/browser.h"

#include <sys/wait.h>
#include <unistd.h>

#include "launcher/run/browser_choice.h"
#include "lib/base/clock.h"
#include "lib/base/memory.h"
#include "lib/base/suggestion.h"
#include "lib/base/text.h"
#include "lib/process/helper.h"

#ifdef __APPLE__
#define OPENER "open"
#define OPENS_APPS true
#else
#define OPENER "xdg-open"
#define OPENS_APPS false
#endif
#define NOT_OPENED OPENER " could not open a browser"

enum { TIMEOUT_MS = 2000, POLL_US = 10 * 1000 };

static struct helper helper;

/* The opener runs helpers by name, and a box may have written to a folder on PATH. */
static void add_safe_path(const struct boundary *boundary, struct cursor folders, struct strings *environment)
{
    struct text path = {0};
    struct cursor folder;

    while (cursor_take_item(&folders, ':', &folder)) {
        char *name = cursor_copy(folder),
             *real = name[0] == '/' ? boundary_resolve(boundary, name, NULL) : NULL;

        if (real && boundary_is_trusted(boundary, real))
            text_printf(&path, "%s%s", path.size ? ":" : "", name);
        free(real);
        free(name);
    }
    strings_printf(environment, "PATH=%s", text_string(&path));
    text_free(&path);
}

static void add_environment(const struct boundary *boundary, struct strings *environment)
{
    for (char **variable = environ; *variable; variable++) {
        struct cursor rest = cursor_of(*variable);

        if (cursor_skip(&rest, "PATH="))
            add_safe_path(boundary, rest, environment);
        else
            strings_add(environment, *variable);
    }
}

/* An opener that has started a new browser stays until that ends. */
static bool run_opener(const struct strings *words, const struct strings *environment, struct error *error)
{
    pid_t pid = process_start(&(struct process){.words = words->items,
                                                .environment = environment->items,
                                                .folder = "/",
                                                .streams = {-1, -1, -1},
                                                .leaves_terminal = true},
                              NULL);
    int status = 0;

    for (uint64_t deadline = clock_ms() + TIMEOUT_MS;
         pid > 0 && !waitpid(pid, &status, WNOHANG) && clock_ms() < deadline;)
        usleep(POLL_US);
    return (pid > 0 && status == 0) || fail(error, NOT_OPENED);
}

static void open_on_request(void *unused, int channel)
{
    for (struct message order; (order = message_receive(channel, LAUNCHER_TO_BROWSER_HELPER)).type;
         message_free(&order)) {
        struct strings words = {0}, environment = {0};
        struct error error;

        message_texts(&order, "words", &words);
        message_texts(&order, "environment", &environment);
        message_send_outcome(channel, run_opener(&words, &environment, &error), &error);
        strings_free(&words);
        strings_free(&environment);
    }
}

bool browser_start_helper(struct error *error)
{
    return helper_start(&helper, &(struct helper_task){open_on_request}, error);
}

static bool ask_helper(const struct strings *words, const struct strings *environment, struct error *error)
{
    MESSAGE_SEND(helper.channel, MESSAGE_OPEN, with_texts("words", words),
                 with_texts("environment", environment));
    return message_expect(helper.channel, HELPER_TO_PARENT, MESSAGE_READY, NULL, NOT_OPENED, error);
}

static bool is_set(const char *variable)
{
    struct cursor value = cursor_of(getenv(variable));

    return value.size && !cursor_equals(value, "0");
}

/* A NULL `app` is the default browser. */
static bool open_in(const struct boundary *boundary, const char *app, const char *url, struct error *error)
{
    char *opener = boundary_find_program(boundary, OPENER);

    if (!opener)
        return fail(error, "there is no " OPENER " to open a browser with");

    struct strings words = {0}, environment = {0};
    strings_adopt(&words, opener);
    if (app) {
        strings_add(&words, "-a");
        strings_add(&words, app);
    }
    strings_add(&words, url);
    add_environment(boundary, &environment);

    bool opened = (helper.pid ? ask_helper : run_opener)(&words, &environment, error);
    strings_free(&words);
    strings_free(&environment);
    return opened;
}

bool browser_open(const struct boundary *boundary, const char *url, struct error *error)
{
    if (is_set("DSH_AIRLOCK_NO_BROWSER"))
        return true;

    char *app = OPENS_APPS && !is_set("DSH_AIRLOCK_DEFAULT_BROWSER") ? browser_choose_app(boundary) : NULL;
    bool is_in_app = app && open_in(boundary, app, url, NULL);
    if (is_in_app)
        tell_user(
            "opened %s, which keeps the page from the network as Safari cannot; for your default browser, "
            "set DSH_AIRLOCK_DEFAULT_BROWSER=1",
            path_name(app));
    free(app);
    return is_in_app || open_in(boundary, NULL, url, error);
}

void browser_open_console(const struct boundary *boundary, const char *ticket_url)
{
    struct error error;

    if (!is_set("DSH_AIRLOCK_NO_BROWSER") && !open_in(boundary, NULL, ticket_url, &error))
        tell_user("%s", error.text);
    tell_user("questions wait in the console; for its URL, run in another terminal: %s",
              suggest("console", NULL, NULL).text);
}
