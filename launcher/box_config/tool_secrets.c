#include "launcher/box_config/tool_secrets.h"

#include <glob.h>
#include <string.h>

#include "launcher/os/path.h"
#include "launcher/secrets/shapes.h"
#include "lib/base/file.h"
#include "lib/base/profile.h"
#include "lib/base/suggestion.h"

enum { FILE_LIMIT = 1 << 20 };

static void note_secret(void *owner, const struct found_secret *secret)
{
    *(bool *)owner = true;
}

static bool may_hold_secret(const char *path)
{
    struct text content = {0};
    bool may = !path_read(path, FILE_LIMIT, &content);
    struct shapes shapes = {.on_secret = note_secret, .owner = &may};

    shapes_load(&shapes);
    shapes_find(&shapes, cursor_of(path_name(path)), text_cursor(&content));
    shapes_free(&shapes);
    text_wipe(&content);
    return may;
}

static bool is_shown_in_passing(const struct box_plan *plan, const char *path)
{
    for (size_t i = 0; i < plan->path_count; i++)
        if (strcmp(plan->paths[i].path, path) == 0)
            return false;
    return plan_access(plan, path) == BOX_READ;
}

/* A match that lies behind a link, such as mise's alias for a version, is also found by its real name. */
static bool hide(struct box_plan *plan, const char *path)
{
    struct stat status;
    bool is_private = is_shown_in_passing(plan, path) && path_status(path, &status)
        && (S_ISDIR(status.st_mode) || (S_ISREG(status.st_mode) && may_hold_secret(path)));

    if (is_private)
        plan_set(plan, path, BOX_HIDDEN, S_ISDIR(status.st_mode) ? BOX_FOLDER : BOX_FILE);
    return is_private;
}

static void tell_of_settings(const char *path)
{
    struct text word = {0};

    suggestion_add_word(&word, path);
    tell_user(
        "%s holds a login, so the box does not see it. Move its lines to that tool's file in your home, "
        "or start with --read %s",
        path, text_string(&word));
    text_free(&word);
}

static void hide_listed(struct box_plan *plan, const char *top, const char *keyword, bool tells)
{
    struct strings patterns = {0};

    profile_paths("tools.txt", keyword, top, &patterns);
    for (size_t i = 0; i < patterns.count; i++) {
        glob_t found = {0};

        glob(patterns.items[i], GLOB_NOSORT, NULL, &found);
        for (size_t j = 0; j < found.gl_pathc; j++)
            if (hide(plan, found.gl_pathv[j]) && tells)
                tell_of_settings(found.gl_pathv[j]);
        globfree(&found);
    }
    strings_free(&patterns);
}

void tool_secrets_hide(struct box_plan *plan, const char *top)
{
    hide_listed(plan, top, "private", false);
    hide_listed(plan, top, "private-settings", true);
}
