#include "launcher/box_config/environment.h"

#include <string.h>
#include <sys/utsname.h>

#include "certs/tls.h"
#include "launcher/box_config/git_advice.h"
#include "launcher/box_config/git_settings.h"
#include "launcher/box_config/git_wrapper.h"
#include "launcher/box_config/tool_environment.h"
#include "launcher/sandbox/backend.h"
#include "launcher/tools/npmrc.h"
#include "launcher/tools/trust.h"
#include "lib/base/memory.h"
#include "lib/base/profile.h"
#include "lib/keys/client_environment.h"

static void add_file(struct box_plan *plan, const char *name, const char *content)
{
    char *path = format_string("%s/%s", plan->files, name);

    plan_add_file(plan, path, content);
    free(path);
}

static void add_inherited(struct strings *variables)
{
    struct strings names = {0};

    profile_words("environment.txt", "inherit", &names);
    for (size_t i = 0; i < names.count; i++)
        if (getenv(names.items[i]))
            strings_printf(variables, "%s=%s", names.items[i], getenv(names.items[i]));
    strings_free(&names);
}

/* On Linux the box's loopback is its own, and an allowed local port has a listener there. On macOS a local
 * server is reached through the proxy, so that it is logged; but curl takes no port in NO_PROXY, so where the
 * box serves too and no rule needs the proxy, all of loopback goes round it. */
static void add_exceptions(struct box_plan *plan)
{
    struct text hosts = {0};
    struct utsname machine;

    if (!backend->shares_loopback || plan_has_local_servers(plan)
        || (plan->published.count && plan->local.count == plan->uninspected.count))
        text_add(&hosts, "localhost,127.0.0.1,::1,[::1],0.0.0.0");
    else
        for (size_t i = 0; i < plan->published.count; i++)
            text_printf(&hosts, "%slocalhost:%u,127.0.0.1:%u", i ? "," : "", plan->published.items[i],
                        plan->published.items[i]);
    if (!backend->shares_loopback)
        text_add(&hosts, ",airlock"); /* the box's own name */
    else if (plan_has_local_servers(plan) && uname(&machine) == 0)
        text_printf(&hosts, ",%s", machine.nodename);
    plan_printf_variable(plan, "NO_PROXY=%s", text_string(&hosts));
    plan_printf_variable(plan, "no_proxy=%s", text_string(&hosts));
    text_free(&hosts);
}

static void add_proxy(struct strings *variables, struct box_plan *plan, const struct boundary *boundary,
                      const cJSON *ready, const struct user_settings *tools)
{
    const char *credential = json_string(ready, "credential"), *authority = json_string(ready, "authority");
    char *url = format_string("http://%s%s127.0.0.1:%u", credential ? credential : "", credential ? "@" : "",
                              plan->proxy_port);
    char *bundle_path = format_string("%s/all-roots.pem", plan->files);
    char *extra_path = format_string("%s/extra-roots.pem", plan->files);
    char *company = format_string("%s\n%s", json_string(ready, "company_roots"), text_string(&tools->roots));
    char *extra = format_string("%s\n%s", authority, company);
    char *java = tool_environment_find(plan, "java");
    struct text bundle = {0};

    client_trust_bundle(&bundle, tls_platform_roots_path(), authority, company);
    /* A command can write the file that names these, so they are never dsh's. */
    if (plan->role != BOX_CALLER)
        npmrc_plan_cafile(plan, boundary, text_cursor(&bundle));
    plan_adopt_file(plan, bundle_path, &bundle);
    plan_add_file(plan, extra_path, extra);
    client_environment(variables, url, bundle_path, extra_path);
    add_exceptions(plan);
    if (java || plan_variable(plan, "JAVA_HOME"))
        trust_plan_java(plan, boundary, extra,
                        (struct java_proxy){credential, plan_variable(plan, "NO_PROXY")});
    if (backend->shares_loopback)
        strings_printf(variables, "YARN_HTTPS_PROXY=%s", url); /* Yarn 2 and later read no other */
    else
        trust_plan_chromium(plan, extra);
    free(java);
    free(extra);
    free(company);
    free(extra_path);
    free(bundle_path);
    free(url);
}

/* dsh has placeholders of its own, which the proxy takes from nobody else. */
static const cJSON *placeholders_for(const struct box_plan *plan, const cJSON *ready)
{
    return json_member(ready, plan->role == BOX_CALLER ? "placeholders" : "command_placeholders");
}

/* In a file, since dsh's commands get no placeholder in a variable unless the user passes it. */
static void add_git(struct box_plan *plan, const struct boundary *boundary, const cJSON *ready,
                    const struct scan_report *report)
{
    const char *token = json_string(placeholders_for(plan, ready), "GITHUB_TOKEN");
    struct strings settings = {0};
    struct text advice = {0};

    profile_words("git-settings.txt", "set", &settings);
    strings_printf(&settings, "core.sshCommand=ssh -F %s/ssh_config", plan->files);
    if (token)
        client_git_settings(&settings, token);
    git_user_settings_plan(plan, boundary, report, &settings, &advice);
    git_advise(&advice, plan, boundary, report);
    git_wrapper_plan(plan, boundary, text_string(&advice));
    text_free(&advice);
    strings_free(&settings);
}

static void add_ssh(struct box_plan *plan)
{
    char *config = format_string("%sProxyCommand %s/" BOX_PROGRAM " --connect %%h %%p\n",
                                 profile_text("ssh_config"), plan->files);

    add_file(plan, "ssh_config", config);
    free(config);
}

void environment_plan(struct box_plan *plan, const struct boundary *boundary,
                      const struct box_request *request, const cJSON *ready, const struct scan_report *report,
                      const struct user_settings *tools)
{
    const cJSON *placeholders = placeholders_for(plan, ready), *placeholder;
    const char *shell = getenv("SHELL");
    struct strings variables = {0};

    add_inherited(&variables);
    strings_printf(&variables, "HOME=%s", boundary->home);
    strings_printf(&variables, "PWD=%s", boundary->workspace);
    strings_printf(&variables, "TMPDIR=%s", plan->temp);
    /* Or a bash whose input is a socket takes itself for rsh's, and runs the box's ~/.bashrc before the line
     * that the user approved. */
    strings_add(&variables, "SHLVL=1");
    if (shell && (path_is_within(shell, "/bin") || plan_access(plan, shell) == BOX_READ))
        strings_printf(&variables, "SHELL=%s", shell);
    npmrc_plan_prefix(plan, boundary);
    tool_environment_plan(plan, tools, json_member(ready, "registry_keys"), placeholders);
    if (ready)
        add_proxy(&variables, plan, boundary, ready, tools);
    add_git(plan, boundary, ready, report);
    add_ssh(plan);
    strings_add_all(&variables, &request->environment);
    cJSON_ArrayForEach (placeholder, placeholders)
        if (plan->role != BOX_COMMANDS || strings_contain(&request->passed, placeholder->string))
            strings_printf(&variables, "%s=%s", placeholder->string, placeholder->valuestring);
    for (size_t i = 0; i < variables.count; i++)
        plan_set_variable(plan, variables.items[i]);
    for (size_t i = 0; i < request->file_names.count; i++)
        add_file(plan, request->file_names.items[i], request->file_contents.items[i]);
    strings_free(&variables);
}
