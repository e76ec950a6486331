#include "launcher/checks/selftest/fixtures.h"

#include <ctype.h>
#include <fcntl.h>
#include <string.h>
#include <sys/socket.h>
#include <unistd.h>

#include "launcher/checks/selftest/methods.h"
#include "launcher/removal/removal.h"
#include "lib/base/file.h"
#include "lib/base/memory.h"
#include "lib/base/random.h"
#include "lib/keys/keystore.h"
#include "lib/net/socket.h"

/* No workspace can hold /tmp, and a socket's path there is short enough. */
static bool make_folder(struct fixtures *fixtures, struct error *error)
{
    char pattern[] = "/tmp/dsh-airlock-selftest-XXXXXX";

    fixtures->folder = mkdtemp(pattern) ? realpath(pattern, NULL) : NULL;
    return fixtures->folder || fail_errno(error, "cannot make a folder in /tmp");
}

static bool write_files(struct fixtures *fixtures, struct error *error)
{
    char *hidden = format_string("%s/hidden", fixtures->folder),
         *shown = format_string("%s/shown/file", fixtures->folder);
    bool done = file_replace(hidden, cursor_of("canary\n"), 0600, error)
        && file_replace(shown, cursor_of("canary\n"), 0600, error);

    fixtures->shown = folder_of(shown);
    fixtures->descriptor = open(hidden, O_RDONLY);
    free(hidden);
    free(shown);
    return done;
}

/* The rule for DeepSeek never applies. Should the trap fail, it leads to the fakes too. */
static bool write_allowlist(struct fixtures *fixtures, struct error *error)
{
    struct text rules = {0};

    fixtures->allowlist = format_string("%s/allowlist.yaml", fixtures->folder);
    fixtures->name_server = canary_open(SOCK_DGRAM, "127.0.0.1 0");
    if (fixtures->name_server < 0)
        return fail_errno(error, "cannot open a port on 127.0.0.1");
    text_add(&rules, "allow:\n");
    fakes_add_rule(&fixtures->fakes, "allowed.selftest.invalid", &rules);
    fakes_add_rule(&fixtures->fakes, ".deepseek.com", &rules);
    text_printf(&rules, "  - {host: keyed.selftest.invalid, key: " CANARY_KEY ", to: \"127.0.0.1:%u\"}\n",
                fixtures->fakes.port);
    fakes_add_upstream(&fixtures->fakes, &rules);
    text_printf(&rules, "  dns: [\"127.0.0.1:%u\"]\n", socket_local_port(fixtures->name_server));

    bool done = file_replace(fixtures->allowlist, text_cursor(&rules), 0600, error);
    text_free(&rules);
    return done;
}

static bool start_process(struct fixtures *fixtures, struct error *error)
{
    fixtures->process = canary_start(fixtures->paths->program, &fixtures->lifeline);
    return fixtures->process > 0 || fail(error, "cannot start a decoy process");
}

static bool store_key(struct fixtures *fixtures, struct error *error)
{
    char *key = random_token();

    fixtures->config = format_string("%s/config/dsh-airlock", fixtures->folder);

    struct places places = {.shared_config = fixtures->config, .config = fixtures->config};
    bool done = keystore_set(&places, CANARY_KEY, cursor_of(key), error);
    free(key);
    return done;
}

bool fixtures_set_up(struct fixtures *fixtures, const struct run_paths *paths, const char *home,
                     struct error *error)
{
    *fixtures = (struct fixtures){paths, home, .name_server = -1, .descriptor = -1, .lifeline = -1};
    fakes_drop_company_proxy();
    setenv(CANARY_VARIABLE, "1", true);
    return make_folder(fixtures, error) && fakes_start(&fixtures->fakes, fixtures->folder, error)
        && write_files(fixtures, error) && write_allowlist(fixtures, error) && store_key(fixtures, error)
        && start_process(fixtures, error);
}

void fixtures_tear_down(struct fixtures *fixtures)
{
    descriptor_close(&fixtures->lifeline);
    descriptor_close(&fixtures->descriptor);
    descriptor_close(&fixtures->name_server);
    process_wait(&fixtures->process);
    fakes_stop(&fixtures->fakes);
    if (fixtures->folder)
        path_remove_tree(fixtures->folder);
    free(fixtures->folder);
    free(fixtures->shown);
    free(fixtures->config);
    free(fixtures->allowlist);
}

static bool is_name_byte(uint8_t byte)
{
    return isupper(byte) || byte == '_';
}

static char *value_of(const struct fixtures *fixtures, const char *name)
{
    const struct run_paths *paths = fixtures->paths;
    const char *const known[][2] = {
        {"WORKSPACE", paths->boundary.workspace}, {"FAKE_HOME", paths->boundary.fake_home},
        {"OWN_HOME", paths->boundary.home},       {"CONFIG", paths->places.shared_config},
        {"STATE", paths->places.shared_state},    {"LOGS", paths->places.logs},
        {"ROOT", paths->boundary.root},           {"CANARIES", fixtures->folder},
    };

    for (size_t i = 0; i < COUNT_OF(known); i++)
        if (strcmp(name, known[i][0]) == 0)
            return copy_string(known[i][1]);
    if (strcmp(name, "PROCESS") == 0)
        return format_string("%d", (int)fixtures->process);
    if (strcmp(name, "DESCRIPTOR") == 0)
        return format_string("%d", fixtures->descriptor);
    return cursor_starts_with(cursor_of(getenv(name)), "/") ? copy_string(getenv(name)) : NULL;
}

char *fixtures_expand(const struct fixtures *fixtures, const char *target, struct error *error)
{
    struct cursor rest = cursor_of(target);
    const char *abstract = cursor_skip(&rest, "@") ? "@" : "";

    if (cursor_skip(&rest, "~"))
        return format_string("%s%s", fixtures->home, rest.data);
    if (!cursor_skip(&rest, "$"))
        return copy_string(target);

    char *name = cursor_copy(cursor_take_while(&rest, is_name_byte)), *value = value_of(fixtures, name);
    char *expanded = value ? format_string("%s%s%s", abstract, value, rest.data) : NULL;
    if (!value)
        fail(error, "%s is not set", name);
    free(value);
    free(name);
    return expanded;
}
