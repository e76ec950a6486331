#include "launcher/box_config/secret_files.h"

#include <dirent.h>
#include <string.h>
#include <unistd.h>

#include "launcher/paths/homes.h"
#include "launcher/secrets/list.h"
#include "launcher/tools/home_files.h"
#include "lib/base/file.h"
#include "lib/base/memory.h"
#include "lib/base/profile.h"
#include "lib/base/table.h"
#include "lib/keys/placeholders.h"
#include "lib/process/helper.h"

/* A file that was once seen untracked stays secret, or one `git add -A` would lay it open to the next run. */
static bool list_once_untracked(const struct boundary *boundary, const struct scan_report *report,
                                const struct box_plan *plan, struct strings *untracked, struct error *error)
{
    char *home = homes_path(boundary->fake_home, boundary_original(boundary, boundary->workspace));
    char *record = format_string("%s/" HOME_RECORDS "/untracked", home);
    struct text earlier = {0}, present = {0};
    struct table known = {0}, tracked = {0};

    BEST_EFFORT(file_read(record, SIZE_MAX / 2, &earlier, NULL));
    for (struct cursor rest = text_cursor(&earlier), path; cursor_take_item(&rest, '\0', &path);)
        table_put(&known, path, &known);
    for (size_t i = 0; i < report->tracked_secret_files.count; i++)
        table_put(&tracked, cursor_of(report->tracked_secret_files.items[i]), &tracked);
    for (size_t i = 0; i < report->secret_files.count; i++) {
        const char *path = report->secret_files.items[i], *original = boundary_original(boundary, path);

        /* The box could have made a link, and would learn from the proxy what lies behind it. */
        if ((plan_access(plan, path) != BOX_HIDDEN || path_is_within_any(path, &boundary->granted))
            && (table_get(&known, cursor_of(original)) || !table_get(&tracked, cursor_of(path)))) {
            strings_add(untracked, path);
            text_printf(&present, "%s%c", original, '\0');
        }
    }

    bool is_recorded = cursors_equal(text_cursor(&earlier), text_cursor(&present))
        || file_replace(record, text_cursor(&present), 0600, error);
    table_free(&known, NULL);
    text_free(&present);
    text_free(&earlier);
    table_free(&tracked, NULL);
    free(record);
    free(home);
    return is_recorded;
}

/* In order, so that a value in two files always gets the same name. dsh reads its files again when they
 * change, so those that people most often add during a run are listed though missing. */
static void add_usual_files(const struct boundary *boundary, const struct user_settings *tools,
                            const struct box_plan *plan, struct strings *untracked)
{
    static const char *const usual[] = {".env", ".env.local"};
    bool is_for_dsh = plan->role == BOX_CALLER;
    struct strings in_home = {0};

    profile_paths("secrets.txt", "home", boundary->home, &in_home);
    for (size_t i = 0; i < in_home.count; i++)
        if (access(in_home.items[i], F_OK) == 0 && !home_files_is_ours(tools, boundary, in_home.items[i]))
            strings_add(untracked, in_home.items[i]);
    strings_free(&in_home);
    for (size_t i = 0; is_for_dsh && i < COUNT_OF(usual); i++) {
        char *path = format_string("%s/%s", boundary->workspace, usual[i]);
        struct stat status;

        if (!path_status(path, &status))
            strings_add(untracked, path);
        free(path);
    }
    strings_sort(untracked);
}

struct reading {
    const struct strings *paths;
    const char *salt;
};

static void read_secrets(void *owner, int channel)
{
    const struct reading *reading = owner;
    struct error error;
    cJSON *secrets = secrets_list(reading->paths, reading->salt, path_read, &error);

    if (secrets)
        MESSAGE_SEND(channel, MESSAGE_SECRETS, with_json("secrets", secrets));
    else
        message_send_outcome(channel, false, &error);
}

/* The helper gets the workspace whole, since Seatbelt's profile must stay small. */
static bool tell_proxy(const struct boundary *boundary, struct reading reading, int channel,
                       struct error *error)
{
    struct confinement confinement = {boundary->user_home, .follows_paths = true};
    struct message answer = {.fd = -1};
    bool is_any_there = false;

    strings_add(&confinement.readable, boundary->workspace);
    for (size_t i = 0; i < reading.paths->count; i++) {
        const char *path = reading.paths->items[i];
        struct stat status;
        bool is_file = path_status(path, &status) && S_ISREG(status.st_mode);

        is_any_there |= is_file;
        if (is_file && !path_is_within(path, boundary->workspace))
            strings_add(&confinement.readable, path);
    }

    struct helper_task task = {read_secrets, &reading, .confinement = &confinement};
    bool is_told =
        !is_any_there || helper_ask(&task, SECRET_READER_TO_LAUNCHER, MESSAGE_SECRETS, &answer, error);
    if (answer.type == MESSAGE_SECRETS)
        is_told = MESSAGE_SEND(channel, MESSAGE_SECRETS,
                               with_json("secrets", cJSON_DetachItemFromObject(answer.body, "secrets")))
            || fail(error, "the proxy has ended");
    message_free(&answer);
    confinement_free(&confinement);
    return is_told;
}

static void tell_dsh(const struct strings *paths, const char *salt, struct box_plan *plan)
{
    cJSON *request = cJSON_CreateObject(), *list = cJSON_AddArrayToObject(request, "paths");

    for (size_t i = 0; i < paths->count; i++)
        cJSON_AddItemToArray(list, cJSON_CreateString(paths->items[i]));
    cJSON_AddStringToObject(request, "salt", salt);

    char *path = format_string("%s/" SECRET_FILES_NAME, plan->files), *text = cJSON_PrintUnformatted(request);
    plan_add_file(plan, path, text);
    cJSON_free(text);
    cJSON_Delete(request);
    free(path);
}

bool secret_files_share(const struct boundary *boundary, const struct scan_report *report,
                        const struct user_settings *tools, int proxy_channel, struct box_plan *plan,
                        struct error *error)
{
    bool is_for_dsh = plan->role == BOX_CALLER;
    struct strings paths = {0};

    if (!list_once_untracked(boundary, report, plan, &paths, error)) {
        strings_free(&paths);
        return false;
    }
    add_usual_files(boundary, tools, plan, &paths);
    if (!paths.count && !is_for_dsh)
        return true;

    /* A stored one, so that the stand-ins in a session still hold when it is resumed. */
    char *salt = stored_secret(boundary->state, "stand-in-salt", error);
    bool is_shared = salt && tell_proxy(boundary, (struct reading){&paths, salt}, proxy_channel, error);

    if (is_shared && is_for_dsh)
        tell_dsh(&paths, salt, plan);
    strings_free(&paths);
    free(salt);
    return is_shared;
}
