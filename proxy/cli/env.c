#include <string.h>

#include "certs/tls.h"
#include "lib/base/file.h"
#include "lib/base/memory.h"
#include "lib/keys/client_environment.h"
#include "lib/keys/keystore.h"
#include "lib/keys/placeholders.h"
#include "lib/policy/load.h"
#include "proxy/cli/command.h"
#include "proxy/cli/listen_address.h"

static bool write_bundle(const char *path, const struct arguments *arguments, const struct places *places,
                         struct error *error)
{
    const char *allowlist = arguments_get(arguments, "--allowlist");
    struct policy *policy =
        policy_load(&(struct policy_source){.path = allowlist ? allowlist : places->allowlist,
                                            .may_be_missing = !allowlist},
                    error);
    struct authority *authority = policy ? standalone_authority(places, error) : NULL;
    struct text bundle = {0};

    if (authority)
        client_trust_bundle(&bundle, tls_system_roots_path(), authority_certificate(authority),
                            policy_upstream(policy)->roots);

    bool is_written = authority && file_replace(path, text_cursor(&bundle), 0644, error);
    text_free(&bundle);
    authority_free(authority);
    policy_free(policy);
    return is_written;
}

static char *proxy_url(struct endpoint address, const char *secret)
{
    char *credential = listen_address_is_shared(&address) ? secret_proxy_credential(secret) : NULL;
    char text[ENDPOINT_TEXT_SIZE];

    if (strcmp(address.host.name, "0.0.0.0") == 0 || strcmp(address.host.name, "::") == 0)
        address.host = host_literal(address_is_ipv4(&address.host.address) ? "127.0.0.1" : "::1");

    char *url = format_string("http://%s%s%s", credential ? credential : "", credential ? "@" : "",
                              endpoint_format(&address, text));
    free(credential);
    return url;
}

static void add_placeholders(struct strings *variables, const struct places *places, const char *secret)
{
    struct strings names = {0}, git_settings = {0};

    keystore_list(places, &names);
    for (size_t i = 0; i < names.count; i++) {
        char *placeholder = secret_placeholder(secret, names.items[i]);

        strings_printf(variables, "%s=%s", names.items[i], placeholder);
        if (strcmp(names.items[i], "GITHUB_TOKEN") == 0)
            client_git_settings(&git_settings, placeholder);
        free(placeholder);
    }
    client_add_git_settings(variables, &git_settings);
    strings_free(&git_settings);
    strings_free(&names);
}

static void print_exports(const struct strings *variables)
{
    struct text lines = {0};

    for (size_t i = 0; i < variables->count; i++) {
        struct cursor value = cursor_of(variables->items[i]), name = {0};

        cursor_take_item(&value, '=', &name);
        text_printf(&lines, "export %.*s=", CURSOR_FORMAT(name));
        text_add_shell_word(&lines, value);
        text_add(&lines, "\n");
    }
    fputs(text_string(&lines), stdout);
    text_free(&lines);
}

static int run(const struct arguments *arguments, const struct places *places)
{
    char *bundle = format_string("%s/trusted.pem", places->state), *secret = NULL;
    struct endpoint address;
    struct error error;

    if (listen_address_read(arguments, &address, &error) && write_bundle(bundle, arguments, places, &error))
        secret = standalone_secret(places, &error);
    if (secret) {
        struct strings variables = {0};
        char *url = proxy_url(address, secret);

        client_environment(&variables, url, bundle, bundle);
        add_placeholders(&variables, places, secret);
        print_exports(&variables);
        strings_free(&variables);
        free(url);
    }

    int status = secret ? EXIT_HOLDS : exit_with(&error);
    free(secret);
    free(bundle);
    return status;
}

static const struct option_spec options[] = {
    {"--listen", "ADDR:PORT", "where the proxy listens, if not on 127.0.0.1:3081"},
    OPTION_ALLOWLIST,
    OPTION_PROJECT,
    {0},
};

const struct command env_command = {
    "env",   "", 0, 0, "Print the variables that send a shell's programs through the standalone proxy",
    options, run};
