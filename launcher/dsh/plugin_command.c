#include "launcher/dsh/plugin_command.h"

#include <unistd.h>

#include "launcher/dsh/invocation.h"
#include "launcher/dsh/launch.h"
#include "launcher/home/bring_in.h"
#include "launcher/home/user_files.h"
#include "launcher/paths/scratch.h"
#include "launcher/removal/removal.h"
#include "lib/base/file.h"
#include "lib/base/memory.h"
#include "lib/base/random.h"
#include "lib/policy/npm.h"
#include "lib/policy/url.h"

struct job {
    const struct run_paths *paths;
    const struct choices *choices;
    const char *name;
    struct scratch scratch;
    char *profile, *draft; /* in the fake home, and in the scratch home */
    char *rules;
    struct strings words; /* for dsh */
};

/* The allowlist still says whether a registry may have a private address, and which key it takes. */
static bool choose_rules(struct job *job, struct error *error)
{
    struct strings registries = {0};

    if (!npm_registries(job->paths->places.home, &registries, error))
        return false;

    cJSON *rules = cJSON_CreateObject(), *allowed = cJSON_AddArrayToObject(rules, "allow");
    for (size_t i = 0; i < registries.count; i++) {
        char host[ENDPOINT_TEXT_SIZE];
        struct url url;

        if (!url_parse(cursor_of(registries.items[i]), &url, NULL))
            continue;

        cJSON *rule = cJSON_CreateObject();
        cJSON_AddStringToObject(rule, "host", endpoint_format(&url.endpoint, host));
        cJSON_AddItemToObject(rule, "methods", cJSON_CreateStringArray((const char *[]){"GET", "HEAD"}, 2));
        cJSON_AddItemToArray(allowed, rule);
    }
    job->rules = cJSON_PrintUnformatted(rules);
    cJSON_Delete(rules);
    strings_free(&registries);
    return true;
}

static bool copy_if_there(const struct job *job, const char *from, const char *to, struct error *error)
{
    return access(from, F_OK) != 0
        || bring_in(&job->scratch.paths.boundary, (struct tree_copy){from, to}, error);
}

static bool fill_home(struct job *job, struct error *error)
{
    char *settings = format_string("%s/.npmrc", job->paths->boundary.fake_home);
    char *copy = format_string("%s/.npmrc", job->scratch.paths.boundary.fake_home);
    bool has_settings = copy_if_there(job, settings, copy, error);

    free(copy);
    free(settings);
    job->profile = format_string("%s/profiles/%s", job->paths->dsh_settings, job->name);
    job->draft = format_string("%s/profiles/%s", job->scratch.paths.dsh_home, job->name);
    if (!has_settings || !user_files_update(&job->scratch.paths, error))
        return false;
    if (!copy_if_there(job, job->profile, job->draft, error))
        return false;
    return folder_make(job->draft, error);
}

static bool check_package(const struct boundary *boundary, const char *path, bool *is_folder,
                          struct error *error)
{
    char *manifest = format_string("%s/package.json", path);
    struct stat status;
    bool may_be_shown = path_status(path, &status) && !boundary_is_private(boundary, path);

    for (size_t i = 0; i < boundary->hidden.count; i++)
        may_be_shown = may_be_shown && !path_holds(path, boundary->hidden.items[i]);
    *is_folder = may_be_shown && S_ISDIR(status.st_mode);

    bool is_package = !*is_folder || access(manifest, F_OK) == 0;
    free(manifest);
    return (may_be_shown && is_package)
        || fail(error, "%s %s; name a package's folder or .tgz file", path,
                may_be_shown ? "has no package.json" : "is missing, or may not be shown to a box");
}

/* An earlier box could write the profile, and we would follow its link to anywhere. */
static bool check_local_folder(const struct job *job, struct error *error)
{
    char *folder = format_string("%s/local", job->draft);
    struct stat status;
    bool is_plain = lstat(folder, &status) != 0 || S_ISDIR(status.st_mode);

    free(folder);
    return is_plain || fail(error, "%s/local is not a folder; remove it, and try again", job->profile);
}

/* A package on the user's disk is copied into the profile: pnpm reads it again at each later command, and no
 * box sees where it came from. */
static bool add_local_package(struct job *job, const char *named, struct error *error)
{
    char *path = boundary_resolve(&job->paths->boundary, named, error);
    bool is_folder;

    if (!path)
        return false;

    /* Under a name that it has seen, pnpm would keep what it installed then. */
    char *token = random_token(), *name = format_string("local/%.8s-%s", token, path_name(path));
    char *copy = format_string("%s/%s", job->draft, name);
    bool done = check_package(&job->paths->boundary, path, &is_folder, error)
        && check_local_folder(job, error)
        && bring_in(&job->scratch.paths.boundary,
                    (struct tree_copy){path, copy, is_folder, .goes_by_names = true}, error);

    strings_printf(&job->words, "file:%s", name);
    free(token);
    free(name);
    free(copy);
    free(path);
    return done;
}

static bool take_words(struct job *job, const struct strings *words, struct error *error)
{
    for (size_t i = 0; i < words->count; i++) {
        struct cursor path = cursor_of(words->items[i]);
        bool is_local = cursor_skip(&path, "file:") || cursor_skip(&path, "link:")
            || cursor_starts_with(path, ".") || cursor_starts_with(path, "/")
            || (cursor_ends_with(path, ".tgz") && !cursor_contains(path, ":"));

        if (!is_local || !strings_contain(&job->words, "add"))
            strings_add(&job->words, words->items[i]);
        else if (!add_local_package(job, path.data, error))
            return false;
    }
    return true;
}

static bool run_pnpm(const struct job *job, struct run_request *request, int *status, struct error *error)
{
    const struct run_paths *paths = &job->scratch.paths;
    struct run_result result;

    if (!launch_prepare(&(struct launch){job->choices, &job->words}, paths, request, error))
        return false;
    strings_add(&request->box.writable, job->draft);
    /* Left to itself, pnpm would keep its store in the profile, which is a mount of its own. */
    strings_printf(&request->box.environment, "npm_config_store_dir=%s/pnpm-store", paths->boundary.home);
    strings_printf(&request->box.environment, "pnpm_config_store_dir=%s/pnpm-store", paths->boundary.home);
    request->authorizer = NULL;
    request->box.rights = NULL;
    request->local_servers = false;
    request->proxy.rules = job->rules;
    request->proxy.only_rules = true;
    request->proxy.asks = false;
    request->proxy.model = request->proxy.search = NULL;

    bool has_run = run_in_box(paths, request, &result, error);
    *status = result.status;
    run_result_free(&result);
    return has_run;
}

static bool keep_if_safe(const struct job *job, struct error *error)
{
    struct strings words = {(char *[]){"--profile", (char *)job->name, NULL}, 2};
    struct run_request request = {0};
    bool is_safe = launch_prepare(&(struct launch){job->choices, &words, .needs_no_model = true},
                                  &job->scratch.paths, &request, error);

    box_request_free(&request.box);
    if (!is_safe)
        return fail_within(error, "the profile %s is as it was, because the new one fails the check",
                           job->name);
    if (!bring_in(&job->paths->boundary, (struct tree_copy){job->draft, job->profile}, error))
        return false;
    tell_user("saved %s", job->profile);
    return true;
}

static bool prepare(struct job *job, const struct strings *words, struct error *error)
{
    if (!invocation_plugin_profile(words, &job->name, error) || !choose_rules(job, error))
        return false;
    if (!scratch_open(&job->scratch, job->paths, "plugins", "dsh plugin", true, error))
        return false;
    if (!fill_home(job, error))
        return false;
    return take_words(job, words, error);
}

int plugin_command_run(const struct run_paths *paths, const struct choices *choices,
                       const struct strings *words, struct run_request *request)
{
    struct job job = {paths, choices};
    struct error error;
    int status = 0;
    bool done = prepare(&job, words, &error) && run_pnpm(&job, request, &status, &error);

    if (done && status == 0)
        done = keep_if_safe(&job, &error);
    else if (done)
        tell_user("the profile %s is as it was", job.name);
    if (job.draft)
        path_remove_tree(job.scratch.folder);
    scratch_close(&job.scratch);
    strings_free(&job.words);
    free(job.rules);
    free(job.draft);
    free(job.profile);
    return done ? status : exit_with(&error);
}
