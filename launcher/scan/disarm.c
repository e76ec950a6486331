#include "launcher/scan/disarm.h"

#include <errno.h>
#include <fcntl.h>
#include <fnmatch.h>
#include <stdio.h>
#include <string.h>
#include <unistd.h>

#include "launcher/git/policy.h"
#include "launcher/git/wrapper_files.h"
#include "launcher/os/locks.h"
#include "lib/base/file.h"
#include "lib/base/memory.h"
#include "lib/base/random.h"

#define HUSKY_HOOK "#!/usr/bin/env sh\n. \"$(dirname \"$0\")/h\""

enum { SHOWN_LIMIT = 40 };

static const char *const headings[] = {
    [TOPIC_DANGEROUS] = "DO NOT RUN GIT HERE until you have removed these:",
    [TOPIC_LATE] =
        "these changed after the run, and git obeys them; DO NOT RUN GIT HERE unless you changed them:",
    [TOPIC_DISARMED] =
        "these files could make your git run a program, so each was renamed to NAME.airlock-XXXXXXXX:",
    [TOPIC_AUTO_RUN] = "other programs use these files automatically, so read them before you go on:",
    [TOPIC_UNSIGNED] = "commits made in the box are unsigned, since your key stays outside; to sign them:",
};

static void add_line(struct disarming *disarming, enum note_topic topic, const char *path, const char *remark)
{
    const char *workspace = disarming->before->scope->workspace;
    struct text *lines = &disarming->lines[topic];

    if (disarming->counts[topic]++ >= SHOWN_LIMIT)
        return;
    if (path_is_within(path, workspace) && strcmp(path, workspace) != 0)
        path += strlen(workspace) + 1;
    text_add(lines, "    ");
    text_add_printable(lines, cursor_of(path));
    text_add(lines, *remark ? ": " : "");
    text_add_printable(lines, cursor_of(remark));
    text_add(lines, "\n");
}

/* The box may have taken that right away from the folder's owner. */
static bool make_writable(int folder)
{
    struct stat status;

    return fstat(folder, &status) == 0
        && ((status.st_mode & S_IWUSR)
            || fchmodat(folder, ".", (status.st_mode & ALLPERMS) | S_IWUSR, 0) == 0);
}

static bool rename_by_force(int folder, const char *name, const char *new_name)
{
    if (renameat(folder, name, folder, new_name) == 0)
        return true;
    locks_lift(folder, ".");
    locks_lift(folder, name);
    return make_writable(folder) && renameat(folder, name, folder, new_name) == 0;
}

static bool is_late(const struct disarming *disarming, const char *path)
{
    struct stat status;

    return disarming->box_ended && path_status(path, &status) && status.st_ctime > disarming->box_ended;
}

/* `replacement`, unless NULL, takes its place. That is written first, so no half of it is ever in force. The
 * new name is random, so that the box cannot have prepared for it. */
static void set_aside(struct disarming *disarming, const char *path, const char *what,
                      const struct text *replacement)
{
    if (is_late(disarming, path)) {
        add_line(disarming, TOPIC_LATE, path, what);
        return;
    }

    const char *name = path_name(path);
    char *token = random_token(), *aside = format_string("%.200s.airlock-%.8s", name, token);
    char *draft = format_string("%.*s%s.new", (int)(name - path), path, aside);
    int folder = path_open_parent(path);
    bool has_draft = make_writable(folder) && replacement
        && path_create(draft, text_cursor(replacement), FILE_MODE_SHARED);

    if (!rename_by_force(folder, name, aside))
        add_line(disarming, TOPIC_DANGEROUS, path, strerror(errno));
    else if (replacement && !(has_draft && renameat(folder, path_name(draft), folder, name) == 0))
        add_line(disarming, TOPIC_DISARMED, path,
                 "it has new settings that may run a program; its harmless settings could not be put back");
    else
        add_line(disarming, TOPIC_DISARMED, path, what);
    unlinkat(folder, path_name(draft), 0);
    descriptor_close(&folder);
    free(draft);
    free(aside);
    free(token);
}

/* A submodule's remote is as harmless as the setting that it comes from, which is the user's or was checked.
 */
static void add_submodule_urls(const struct disarming *disarming, const char *git_folder, struct text *known)
{
    const struct finding *above = scan_find_above(disarming->before, FINDING_GIT_FOLDER, git_folder);
    char *path = above ? format_string("%s/config", above->path) : NULL;
    struct git_config config = {0};

    if (path && protection_holds(disarming->protection, path))
        git_config_read(&config, path);
    for (size_t i = 0; i < config.count; i++)
        if (fnmatch("submodule.*.url", config.settings[i].key, 0) == 0)
            git_config_write(known, "remote.origin.url", config.settings[i].value);
    git_config_free(&config);
    free(path);
}

static void disarm_settings(struct disarming *disarming, const struct finding *now,
                            const struct finding *then)
{
    char *folder = folder_of(now->path);
    struct git_place place = {now->path, &disarming->before->scope->trees,
                              !scan_find(disarming->before, FINDING_GIT_FOLDER, folder)};
    struct text known = {0}, kept = {0};
    struct stat status;

    if (then)
        text_add_bytes(&known, text_cursor(&then->content));
    else
        add_submodule_urls(disarming, folder, &known);
    if (!now->is_read && path_status(now->path, &status) && !S_ISDIR(status.st_mode))
        set_aside(disarming, now->path, "settings that cannot be checked", then ? &then->content : NULL);
    else if (!git_policy_allows(text_cursor(&known), text_cursor(&now->content), &place, &kept, NULL))
        set_aside(disarming, now->path,
                  "it has new settings that may run a program; its harmless settings still apply", &kept);
    text_free(&known);
    text_free(&kept);
    free(folder);
}

static bool has_same_content(const struct finding *a, const struct finding *b)
{
    return cursors_equal(text_cursor(&a->content), text_cursor(&b->content));
}

/* A new worktree or clone has the hooks that the project tracks. */
static bool is_known_hook(const struct scan *before, const struct finding *hook)
{
    /* All that husky's do is to run the project's own scripts. */
    bool is_known = git_hook_is_lfs(path_name(hook->path), text_cursor(&hook->content))
        || (strstr(hook->path, "/.husky/_/") && strcmp(text_string(&hook->content), HUSKY_HOOK) == 0);

    for (size_t i = 0; !is_known && i < before->count; i++) {
        const struct finding *old = &before->findings[i];

        is_known = old->kind == FINDING_GIT_HOOK && old->is_read && strcmp(old->state, hook->state) == 0
            && strcmp(path_name(old->path), path_name(hook->path)) == 0 && has_same_content(old, hook);
    }
    return hook->is_read && is_known;
}

/* Git itself makes pointers for worktrees and submodules, and they lead to folders that we check. */
static bool is_ordinary_pointer(const struct scan *before, const struct scan *now,
                                const struct finding *pointer)
{
    if (!pointer->is_read || !pointer->target)
        return pointer->is_read && !pointer->content.size; /* git is about to write it */
    return scan_find(now, FINDING_GIT_FOLDER, pointer->target)
        && scan_is_live_repository(before, pointer->target)
        && (strcasecmp(path_name(pointer->path), ".git") == 0
            || (strcmp(text_string(&pointer->content), "../..\n") == 0
                && strstr(pointer->path, "/worktrees/")));
}

static void disarm(struct disarming *disarming, const struct scan *scan, const struct finding *now,
                   const struct finding *then)
{
    if (now->kind == FINDING_GIT_CONFIG)
        disarm_settings(disarming, now, then);
    if (now->kind == FINDING_GIT_HOOK && !is_known_hook(disarming->before, now))
        set_aside(disarming, now->path, then ? "a changed hook" : "a new hook", NULL);
    if (now->kind == FINDING_GIT_POINTER && !is_ordinary_pointer(disarming->before, scan, now))
        set_aside(disarming, now->path, "it sends git to another folder", NULL);
    if (now->kind == FINDING_UNSEEN)
        set_aside(disarming, now->path, "a folder that cannot be searched", NULL);
}

/* A scan may list a path twice. */
static bool has_changed(const struct scan *scan, const struct finding *now, const struct finding *then)
{
    return scan_find(scan, now->kind, now->path) == now
        && (!then || strcmp(then->state, now->state) != 0 || !has_same_content(then, now));
}

/* Deep paths first, since a renamed folder takes the rest with it. */
void disarm_changes(struct disarming *disarming, const struct scan *now, struct strings *paths)
{
    for (size_t i = now->count; i-- > 0;) {
        const struct finding *finding = &now->findings[i];
        const struct finding *then = scan_find(disarming->before, finding->kind, finding->path);
        size_t count = disarming->counts[TOPIC_DISARMED] + disarming->counts[TOPIC_DANGEROUS];

        if (has_changed(now, finding, then) && !protection_holds(disarming->protection, finding->path))
            disarm(disarming, now, finding, then);
        if (paths && count < disarming->counts[TOPIC_DISARMED] + disarming->counts[TOPIC_DANGEROUS])
            strings_add(paths, finding->path);
    }
}

/* Nobody can tell who changed it, and the user's next push goes there. */
static void name_moved_remote(struct disarming *disarming, const struct finding *now,
                              const struct finding *then)
{
    char *key = git_policy_moved_remote(text_cursor(&then->content), text_cursor(&now->content));

    if (key) {
        char *remark = format_string("%s changed", key);

        add_line(disarming, TOPIC_AUTO_RUN, now->path, remark);
        free(remark);
    }
    free(key);
}

static void name_unsigned(struct disarming *disarming, const struct finding *note)
{
    struct strings commands = {0};

    git_wrapper_signing_commands(text_cursor(&note->content), &commands);
    for (size_t i = 0; i < commands.count; i++)
        add_line(disarming, TOPIC_UNSIGNED, commands.items[i], "");
    path_remove(note->path, 0);
    strings_free(&commands);
}

void disarm_tell(struct disarming *disarming, struct text *notes)
{
    for (enum note_topic topic = 0; topic < TOPIC_COUNT; topic++) {
        if (disarming->counts[topic])
            text_printf(notes, "  %s\n%s", headings[topic], text_string(&disarming->lines[topic]));
        if (disarming->counts[topic] > SHOWN_LIMIT)
            text_printf(notes, "    and %zu more\n", disarming->counts[topic] - SHOWN_LIMIT);
        text_free(&disarming->lines[topic]);
    }
}

void disarm_finish(struct disarming *disarming, struct text *notes)
{
    struct scan after;

    scan_take_again(&after, disarming->before);
    disarm_changes(disarming, &after, NULL);
    for (size_t i = after.count; i-- > 0;) {
        const struct finding *now = &after.findings[i],
                             *then = scan_find(disarming->before, now->kind, now->path);

        if (now->kind == FINDING_GIT_UNSIGNED)
            name_unsigned(disarming, now);
        if (now->kind == FINDING_AUTO_RUN && has_changed(&after, now, then)
            && !protection_holds(disarming->protection, now->path))
            add_line(disarming, TOPIC_AUTO_RUN, now->path, then ? "changed" : "new");
        if (now->kind == FINDING_GIT_CONFIG && then && has_changed(&after, now, then))
            name_moved_remote(disarming, now, then);
    }
    disarm_tell(disarming, notes);
    scan_free(&after);
}
