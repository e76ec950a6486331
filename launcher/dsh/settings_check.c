#include "launcher/dsh/settings_check.h"

#include <limits.h>
#include <sys/stat.h>
#include <unistd.h>

#include "certs/digest.h"
#include "launcher/dsh/deepseek.h"
#include "launcher/dsh/document.h"
#include "launcher/dsh/layer.h"
#include "launcher/dsh/release.h"
#include "launcher/paths/homes.h"
#include "lib/base/file.h"
#include "lib/base/memory.h"
#include "lib/base/suggestion.h"
#include "lib/process/process.h"

enum { TIME_LIMIT_MS = 120 * 1000, SHOWN_ERROR_LIMIT = 600, PASS_LIMIT = 1 << 20 };

/* A remembered pass holds one of these, and then a line for each row that had to be turned off. */
static const char *const spellings[] = {"--profile NAME\n", "NAME\n"};

static const char *const profile_inputs[] = {"package.json", "pnpm-lock.yaml", "cordis.patch.yml",
                                             "cordis.yml"};

/* Describes, cheaply, a file that the box cannot write. Takes over the path. */
static void add_identity(struct text *inputs, char *path)
{
    struct stat status = {0};

    stat(path, &status);
    text_printf(inputs, "%s %lld %lld %lld\n", path, (long long)status.st_ino, (long long)status.st_size,
                (long long)status.st_ctime);
    free(path);
}

/* Takes over the path. */
static bool add_document(struct text *inputs, const struct run_paths *paths, char *path, struct error *error)
{
    size_t start = inputs->size;
    bool done = document_read_text(paths, path, inputs, error);

    text_printf(inputs, "\n%s %zu\n", path_name(path), inputs->size - start);
    free(path);
    return done;
}

/* Without the folder of the run's files, whose name may differ each time. */
static void add_layer(struct text *inputs, const struct boot *boot, const char *layer)
{
    struct cursor rest = cursor_of(layer), part;

    while (cursor_take_until(&rest, boot->paths->files, &part))
        text_add_bytes(inputs, part);
    text_add_bytes(inputs, rest);
}

/* Composing leaves links to this dsh, which a boot cannot make for itself. */
static void add_link(struct text *inputs, const struct run_paths *paths)
{
    char *link = format_string("%s/profiles/node_modules/@deepseek-ai/dsh", paths->dsh_home);
    char target[PATH_MAX];
    ssize_t size = readlink(link, target, sizeof target);

    text_printf(inputs, "%.*s\n", size > 0 ? (int)size : 0, target);
    free(link);
}

/* Where a pass for the present inputs is remembered, allocated. It vouches for one home's profile. */
static char *pass_path(const struct boot *boot, const char *layer, struct error *error)
{
    const struct run_paths *paths = boot->paths;
    char hash[DIGEST_HEX_SIZE];
    struct text inputs = {0};
    bool done =
        add_document(&inputs, paths, format_string("%s/cordis.patch.yml", paths->dsh_settings), error);

    for (size_t i = 0; done && i < COUNT_OF(profile_inputs); i++)
        done = add_document(
            &inputs, paths,
            format_string("%s/profiles/%s/%s", paths->dsh_home, boot->invocation.profile, profile_inputs[i]),
            error);
    add_identity(&inputs, copy_string(paths->program));
    add_identity(&inputs, copy_string(boot->install.node));
    add_identity(&inputs, copy_string(boot->install.script));
    add_identity(&inputs, format_string("%s/.package-lock.json", boot->install.modules));
    add_link(&inputs, paths);
    add_layer(&inputs, boot, layer);
    digest_hex(text_cursor(&inputs), hash);
    text_free(&inputs);
    return done ? format_string("%s/" HOME_RECORDS "/checked/%s", paths->boundary.home, hash) : NULL;
}

static bool compose(const struct boot *boot, const struct run_request *run, struct run_result *result,
                    struct error *error)
{
    struct run_request request = {.is_offline = true,
                                  .box.only_reads_workspace = true,
                                  .control.captures = true,
                                  .control.is_quiet = true,
                                  .control.time_limit_ms = TIME_LIMIT_MS};

    strings_add_all(&request.box.readable, &run->box.readable);
    boot_add_command(boot, LAYER_FOLDER "/node-version.mjs", &request.box);
    strings_add(&request.box.command, "--dump-config");

    char *named = format_string("%s/profiles", boot->paths->dsh_home);
    char *profiles = boundary_resolve(&boot->paths->boundary, named, error);
    if (profiles)
        strings_adopt(&request.box.writable, profiles);

    bool ran = profiles && folder_make(profiles, error) && run_in_box(boot->paths, &request, result, error)
        && (!result->timed_out
            || fail(error, "dsh %s took more than %d s to compose its settings; run %s",
                    boot->install.version, TIME_LIMIT_MS / 1000, suggest("--doctor", NULL, NULL).text));
    box_request_free(&request.box);
    free(named);
    return ran;
}

/* Node prints the source of what was thrown, the error, and then a stack. */
static struct cursor excerpt_of(struct cursor errors)
{
    struct cursor skipped, excerpt;

    cursor_take_until(&errors, "\nError: ", &skipped);
    if (!cursor_take_until(&errors, "\n    at ", &excerpt))
        excerpt = errors;
    return cursor_trim(cursor_take_at_most(&excerpt, SHOWN_ERROR_LIMIT));
}

/* Tries each spelling of the profile in turn. */
static bool compose_somehow(struct boot *boot, const struct run_request *run, struct run_result *result,
                            struct error *error)
{
    if (!compose(boot, run, result, error))
        return false;
    if (result->status == 0)
        return true;

    struct cursor excerpt = excerpt_of(text_cursor(&result->errors));
    /* Typed as dsh advises, it would change the user's real home, which no box sees. */
    bool advises_plugin = cursor_contains(excerpt, "'dsh plugin ");
    fail(error, "dsh %s could not compose its settings (status %d): %.*s%s%s", boot->install.version,
         result->status, CURSOR_FORMAT(excerpt), advises_plugin ? ". In place of dsh plugin, run " : "",
         advises_plugin ? suggest("--run", "plugin", NULL).text : "");
    run_result_free(result);
    *result = (struct run_result){0};
    boot->takes_bare_profile = true;
    return compose(boot, run, result, NULL) && result->status == 0;
}

static bool judge(const struct boot *boot, struct cursor composed, struct error *error)
{
    struct composition_terms terms = {boot->layer, boot->traps, deepseek_is_in_row};
    cJSON *verdict = document_ask(boot->paths, read_composition,
                                  &(struct reading){"dsh --dump-config", composed, .terms = &terms}, error);
    bool is_safe = cJSON_IsTrue(verdict);

    if (verdict && !is_safe)
        fail(error,
             "dsh %s was not started: %.*s. Run %s to see which patch sets each "
             "plugin. Then fix that cordis.patch.yml in %s, or install the pinned dsh",
             boot->install.version, CURSOR_FORMAT(cursor_of(cJSON_GetStringValue(verdict))),
             suggest("--check", NULL, NULL).text, boot->paths->dsh_settings);
    cJSON_Delete(verdict);
    return is_safe;
}

/* On the release that we test, such a row can only be the user's own, and they are asked to remove it. */
static bool turn_off_new_rows(struct boot *boot, const struct run_request *run, struct run_result *result,
                              struct error *error)
{
    if (boot->launch->keeps_deepseek || release_is_tested(boot->install.version))
        return true;

    struct composition_terms terms = {boot->layer, boot->traps, deepseek_is_in_row};
    struct reading reading = {"dsh --dump-config", text_cursor(&result->output), .terms = &terms};
    cJSON *ids = document_ask(boot->paths, read_deepseek_rows, &reading, error);
    const cJSON *id;

    if (!ids)
        return false;
    cJSON_ArrayForEach (id, ids) {
        struct cursor name = cursor_of(cJSON_GetStringValue(id));

        if (name.size && !cursor_contains(name, "\n")) {
            tell_user("dsh's plugin \"%s\" points at DeepSeek, so it is turned off", name.data);
            strings_add(&boot->turned_off, name.data);
        }
    }
    cJSON_Delete(ids);
    if (!boot->turned_off.count)
        return true;
    boot_turn_off(boot);
    run_result_free(result);
    *result = (struct run_result){0};
    return compose_somehow(boot, run, result, error);
}

static bool inspect(struct boot *boot, const struct run_request *run, struct error *error)
{
    struct run_result result = {0};
    bool composed =
        compose_somehow(boot, run, &result, error) && turn_off_new_rows(boot, run, &result, error);

    if (composed && boot->launch->composed)
        text_add_bytes(boot->launch->composed, text_cursor(&result.output));

    bool passed =
        composed && (boot->launch->keeps_deepseek || judge(boot, text_cursor(&result.output), error));
    run_result_free(&result);
    return passed;
}

static bool recall(struct boot *boot)
{
    char *path = pass_path(boot, boot->layer_text, NULL);
    struct text pass = {0};
    bool found = path && file_read(path, PASS_LIMIT, &pass, NULL);
    struct cursor rest = text_cursor(&pass), line;

    boot->takes_bare_profile = cursor_skip(&rest, spellings[true]);
    cursor_skip(&rest, spellings[false]);
    while (found && cursor_take_item(&rest, '\n', &line))
        strings_adopt(&boot->turned_off, cursor_copy(line));
    if (boot->turned_off.count)
        boot_turn_off(boot);
    text_free(&pass);
    free(path);
    return found;
}

/* `layer` is as it was before any row was found and turned off. */
static bool remember(const struct boot *boot, const char *layer, struct error *error)
{
    char *path = pass_path(boot, layer, error);
    struct text pass = {0};

    text_add(&pass, spellings[boot->takes_bare_profile]);
    for (size_t i = 0; i < boot->turned_off.count; i++)
        text_printf(&pass, "%s\n", boot->turned_off.items[i]);

    bool done = path && file_replace(path, text_cursor(&pass), 0600, error);
    text_free(&pass);
    free(path);
    return done;
}

bool settings_check_pass(struct boot *boot, const struct run_request *request, struct error *error)
{
    /* A --patch file may lie in the workspace, where the launcher reads nothing. */
    bool knows_inputs = !boot->invocation.patches.count;
    bool may_recall = knows_inputs && !boot->launch->composed;

    if (may_recall && recall(boot))
        return true;

    /* Two that make a profile at once read each other's halves. One that takes long is past that. */
    int lock = folder_lock(boot->paths->dsh_home, NULL);
    char *layer = copy_string(boot->layer_text);
    bool passed = (may_recall && recall(boot))
        || (inspect(boot, request, error) && (!knows_inputs || remember(boot, layer, error)));

    descriptor_close(&lock);
    free(layer);
    return passed;
}
