#include "lib/policy/npm.h"

#include <string.h>
#include <sys/wait.h>
#include <unistd.h>

#include "lib/base/file.h"
#include "lib/base/json.h"
#include "lib/base/memory.h"
#include "lib/base/suggestion.h"

extern char **environ; /* NOLINT(readability-redundant-declaration): macOS declares it nowhere */

enum { ANSWER_LIMIT = 1024 * 1024, TIME_LIMIT_SECONDS = 30 };

static bool is_within(const char *path, const char *folder)
{
    char *real = realpath(path, NULL);
    struct cursor rest = cursor_of(real);
    bool within =
        cursor_skip(&rest, folder) && (!rest.size || rest.data[0] == '/' || strcmp(folder, "/") == 0);

    free(real);
    return within;
}

/* The current folder is taken for a workspace, unless it holds the home folder, which no workspace may. */
static char *trusted_path(const char *home)
{
    char *here = realpath(".", NULL);
    bool is_workspace = here && !is_within(home, here);
    struct cursor rest = cursor_of(getenv("PATH")), entry;
    struct text path = {0};

    while (cursor_take_item(&rest, ':', &entry)) {
        char *folder = cursor_copy(entry);

        if (folder[0] == '/' && !strstr(folder, "/node_modules/.bin")
            && !(is_workspace && is_within(folder, here)))
            text_printf(&path, "%s%s", path.size ? ":" : "", folder);
        free(folder);
    }
    free(here);
    return text_release(&path);
}

/* Under `npm run` and npx, the npm_config_ variables hold the workspace's settings. */
static void make_environment(const char *home, struct strings *variables)
{
    bool is_under_npm = getenv("npm_execpath") != NULL;
    char *path = trusted_path(home);

    strings_printf(variables, "PATH=%s", *path ? path : "/usr/bin");
    for (char **variable = environ; *variable; variable++) {
        struct cursor setting = cursor_of(*variable);

        if (!cursor_skip(&setting, "PATH=") && !(is_under_npm && cursor_skip_any_case(&setting, "npm_")))
            strings_add(variables, *variable);
    }
    free(path);
}

static _Noreturn void become_npm(char **variables, int output)
{
    environ = variables;
    alarm(TIME_LIMIT_SECONDS);
    if (chdir("/") == 0 && dup2(output, STDOUT_FILENO) >= 0)
        execlp("npm", "npm", "config", "list", "--json", "--no-update-notifier", (char *)NULL);
    _exit(127);
}

static bool ask_npm(const char *home, struct text *answer, struct error *error)
{
    struct suggestion by_hand = suggest("allow", "REGISTRY-URL", "--read-only");
    struct strings variables = {0};
    int ends[2], status = -1;

    if (pipe(ends) != 0)
        return fail_errno(error, "cannot run npm");
    make_environment(home, &variables);

    pid_t child = fork();
    if (child == 0) {
        close(ends[0]);
        become_npm(variables.items, ends[1]);
    }
    close(ends[1]);

    bool read = file_read_descriptor(ends[0], "npm's answer", ANSWER_LIMIT, answer, error);
    close(ends[0]);
    strings_free(&variables);
    if (child > 0)
        waitpid(child, &status, 0);
    if (WIFSIGNALED(status) && WTERMSIG(status) == SIGALRM)
        return fail(error, "\"npm config list\" took more than %d s; fix that, or run: %s",
                    TIME_LIMIT_SECONDS, by_hand.text);
    return read
        && (status == 0
            || fail(
                error,
                "\"npm config list\" failed, or npm is not on PATH outside this folder; fix that, or run: %s",
                by_hand.text));
}

bool npm_registries(const char *home, struct strings *urls, struct error *error)
{
    struct text answer = {0};
    bool answered = ask_npm(home, &answer, error);
    cJSON *settings = answered ? json_parse(text_cursor(&answer), NULL) : NULL;
    bool found = settings && json_string(settings, "registry");

    for (const cJSON *setting = found ? settings->child : NULL; setting; setting = setting->next) {
        struct cursor name = cursor_of(setting->string);

        if (cJSON_IsString(setting)
            && (cursor_equals(name, "registry") || cursor_ends_with(name, ":registry")))
            strings_add(urls, setting->valuestring);
    }
    cJSON_Delete(settings);
    text_free(&answer);
    return answered
        && (found || fail(error, "\"npm config list --json\" names no registry; check your ~/.npmrc"));
}
