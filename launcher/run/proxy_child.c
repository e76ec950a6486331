#include "launcher/run/proxy_child.h"

#include <sys/socket.h>
#include <unistd.h>

#include "launcher/sandbox/backend.h"
#include "lib/base/file.h"
#include "lib/base/memory.h"

enum { SEALING_TIMEOUT_MS = 10 * 1000 };

/* No key may be among these: on a Mac, a process's environment is no secret. */
static const char *const inherited[] = {
    "HTTPS_PROXY",  "https_proxy",   "HTTP_PROXY",  "http_proxy",        "ALL_PROXY",
    "all_proxy",    "OLLAMA_HOST",   "NO_PROXY",    "no_proxy",          "ASAN_OPTIONS",
    "LSAN_OPTIONS", "UBSAN_OPTIONS", "GCOV_PREFIX", "GCOV_PREFIX_STRIP", "LLVM_PROFILE_FILE",
};

static void add_environment(struct strings *variables, const struct places *places)
{
    char *config = folder_of(places->shared_config), *state = folder_of(places->shared_state);

    strings_printf(variables, "HOME=%s", places->home);
    strings_printf(variables, "XDG_CONFIG_HOME=%s", config);
    strings_printf(variables, "XDG_STATE_HOME=%s", state);
    for (size_t i = 0; i < COUNT_OF(inherited); i++)
        if (getenv(inherited[i]))
            strings_printf(variables, "%s=%s", inherited[i], getenv(inherited[i]));
    free(config);
    free(state);
}

static void send_setup(int channel, const struct run_paths *paths, const struct proxy_request *request,
                       bool reloads)
{
    const struct user_settings *tools = request->tools;
    struct strings registries = {0};
    struct text workspace = {0};

    for (size_t i = 0; i < tools->registry_count; i++)
        strings_add(&registries, tools->registries[i].url);
    text_add_printable(&workspace, cursor_of(boundary_original(&paths->boundary, paths->boundary.workspace)));
    MESSAGE_SEND(channel, MESSAGE_SETUP, with_text("allowlist", request->allowlist),
                 with_text("rules", request->rules), with_text("log", request->log),
                 with_text("project", paths->places.project), with_text("workspace", text_string(&workspace)),
                 with_text("model", request->model), with_text("model_url", request->model_url),
                 with_text("search", request->search), with_flag("only_rules", request->only_rules),
                 with_flag("reload", reloads), with_texts("sockets", &request->sockets->paths),
                 with_text("ssh_agent", request->sockets->ssh_agent), with_flag("explain", request->explains),
                 with_flag("credential", backend->shares_loopback), with_flag("ask", request->asks),
                 with_flag("console", request->asks), with_text("ui_title", request->ui_title),
                 with_text("ui_note", request->ui_note), with_count("ui_port", request->ui_port),
                 with_flag("local_servers", request->local_servers), with_text("roots", tools->roots.data),
                 with_texts("registries", &registries), with_texts("replaced", &tools->replaced));
    text_free(&workspace);
    strings_free(&registries);
}

bool proxy_child_start(struct helper *proxy, const struct run_paths *paths,
                       const struct proxy_request *request, bool reloads, struct error *error)
{
    struct strings environment = {0};
    int ends[2];

    if (!process_channel(ends, error))
        return false;
    add_environment(&environment, &paths->places);

    char *number = format_string("%d", ends[1]);
    struct process process = {.words = (char *[]){paths->proxy, "serve", "--launcher", number, NULL},
                              .environment = environment.items,
                              .streams = {-1, -1, STDERR_FILENO},
                              .kept = {&ends[1], 1},
                              .leaves_terminal = true};
    *proxy = (struct helper){process_start(&process, error), ends[0]};
    close(ends[1]);
    user_settings_read(request->tools, &paths->boundary); /* while the proxy loads */
    send_setup(proxy->channel, paths, request, reloads);
    strings_free(&environment);
    free(number);
    return proxy->pid > 0;
}

cJSON *proxy_child_await(const struct helper *proxy, bool *is_bad_input, struct error *error)
{
    struct message reply;

    if (message_expect(proxy->channel, PROXY_TO_LAUNCHER, MESSAGE_READY, &reply,
                       "the proxy ended as it started, so nothing was run", error))
        return reply.body;
    *is_bad_input = reply.type == MESSAGE_ERROR;
    message_free(&reply);
    return NULL;
}

void proxy_child_dismiss(const struct helper *proxy)
{
    if (proxy->pid)
        shutdown(proxy->channel, SHUT_WR);
}

void proxy_child_end(struct helper *proxy, struct box_ports *refused_ports, char **unwritten)
{
    if (!proxy->pid)
        return;
    proxy_child_dismiss(proxy);
    if (proxy->pid > 0 && !descriptor_is_ready(proxy->channel, SEALING_TIMEOUT_MS))
        kill(proxy->pid, SIGKILL);

    for (struct message last; (last = message_receive(proxy->channel, PROXY_TO_LAUNCHER)).type;
         message_free(&last))
        if (last.type == MESSAGE_ERROR)
            tell_user("%s", json_string(last.body, "text"));
        else if (last.type == MESSAGE_UNWRITTEN)
            replace_string(unwritten, copy_string(json_string(last.body, "text")));
        else if (last.type == MESSAGE_REFUSED)
            ports_add(refused_ports, (uint16_t)json_count(last.body, "port"));
    helper_end(proxy);
}
