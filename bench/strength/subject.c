#include "subject.h"

#include <fcntl.h>
#include <signal.h>
#include <stdio.h>
#include <string.h>
#include <sys/prctl.h>
#include <sys/stat.h>
#include <sys/wait.h>
#include <unistd.h>

#include "../load/meter.h"
#include "lib/base/file.h"
#include "lib/base/memory.h"

enum { TIMEOUT_MICROSECONDS = 60 * 1000 * 1000 };

static FILE *messages;
static int schedule_file;

/* Returns what follows `words` in the first line that has them. Other lines are shown, unless they are
 * routine. */
static const char *await_message(const char *words)
{
    static char line[4096];

    while (fgets(line, sizeof line, messages)) {
        if (words && strstr(line, words))
            return strstr(line, words) + strlen(words);
        if (!strstr(line, "logging to"))
            fputs(line, stderr);
    }
    require(!words, "the proxy has ended");
    return NULL;
}

static void write_rules(const char *rules, size_t filler)
{
    struct text text = {0};
    struct error error;

    text_printf(&text, "upstream: {proxy: none}\nallow:\n%s", rules);
    for (size_t i = 0; i < filler; i++)
        text_printf(&text, "  - host%zu.example.com\n", i);
    require(file_replace("allowlist.yaml", text_cursor(&text), 0600, &error), error.text);
    text_free(&text);
}

static _Noreturn void become_proxy(int output)
{
    char *here = getcwd(NULL, 0);

    prctl(PR_SET_PDEATHSIG, SIGKILL);
    if (here && setenv("XDG_CONFIG_HOME", here, true) == 0 && setenv("XDG_STATE_HOME", here, true) == 0
        && dup2(output, STDERR_FILENO) >= 0)
        execlp("airlock-proxy", "airlock-proxy", "serve", "--listen", "127.0.0.1:0", "--allowlist",
               "allowlist.yaml", "--log", SUBJECT_LOG, "--patience", "3600", (char *)NULL);
    give_up("cannot start airlock-proxy");
}

struct target subject_start(const char *rules, size_t filler)
{
    struct target proxy = {0};
    int ends[2];

    write_rules(rules, filler);
    require(pipe2(ends, O_CLOEXEC) == 0 && (proxy.process = fork()) >= 0, "cannot start a process");
    if (proxy.process == 0)
        become_proxy(ends[1]);
    close(ends[1]);
    messages = fdopen(ends[0], "r");
    proxy.port = (uint16_t)strtol(await_message("listening on 127.0.0.1:"), NULL, 10);

    char *path = format_string("/proc/%d/schedstat", proxy.process);
    schedule_file = open(path, O_RDONLY | O_CLOEXEC);
    free(path);
    return proxy;
}

void subject_reload(const struct target *proxy)
{
    kill(proxy->process, SIGHUP);
    await_message("reloaded ");
}

void subject_stop(const struct target *proxy)
{
    int status = -1;

    kill(proxy->process, SIGTERM);
    await_message(NULL);
    waitpid(proxy->process, &status, 0);
    require(status == 0, "the proxy did not end cleanly");
}

/* The proxy lets no other process list its descriptors, but the folder's size is their count. */
size_t subject_descriptors(const struct target *proxy)
{
    char *path = format_string("/proc/%d/fd", proxy->process);
    struct stat folder;

    require(stat(path, &folder) == 0 && folder.st_size > 0, "counting descriptors needs Linux 6.2");
    free(path);
    return (size_t)folder.st_size;
}

void subject_await_descriptors(const struct target *proxy, size_t count)
{
    for (double start = meter_now(); subject_descriptors(proxy) != count; usleep(1000))
        require(meter_now() - start < TIMEOUT_MICROSECONDS, "the proxy holds descriptors that it should not");
}

double subject_loop_cpu(void)
{
    char nanoseconds[64] = "";

    require(pread(schedule_file, nanoseconds, sizeof nanoseconds - 1, 0) > 0,
            "cannot read the proxy's schedstat");
    return strtod(nanoseconds, NULL) / 1000;
}
