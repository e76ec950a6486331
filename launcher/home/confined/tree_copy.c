#include "launcher/home/confined/tree_copy.h"

#include <ctype.h>
#include <fnmatch.h>
#include <string.h>

#include "launcher/ephemeral/confined/entry.h"
#include "launcher/os/path.h"
#include "launcher/os/walk.h"
#include "launcher/secrets/shapes.h"
#include "lib/base/memory.h"
#include "lib/base/profile.h"
#include "lib/process/process.h"

enum { SEARCHED_SIZE_LIMIT = 16 << 20, TOKEN_SIZE = 20 };

struct copying {
    const struct tree_copy *copy;
    struct shapes shapes;
    struct strings key_names, installed;
    bool has_found_key, has_failed;
    struct error *error;
};

static void note_key(void *owner, const struct found_secret *secret)
{
    ((struct copying *)owner)->has_found_key = true;
}

static bool is_in_token(uint8_t byte)
{
    return isalnum(byte) || byte == '_' || byte == '-' || byte == '.';
}

/* In prose a key stands alone, and not in an assignment. */
static bool has_bare_token(const struct shapes *shapes, struct cursor text)
{
    for (uint8_t between; text.size; cursor_take_u8(&text, &between)) {
        struct cursor token = cursor_take_while(&text, is_in_token);

        if (token.size >= TOKEN_SIZE && !cursor_is_all(token, byte_is_not_digit)
            && cursor_matches_any(token, cursor_starts_with, (const char *const *)shapes->prefixes.items))
            return true;
    }
    return false;
}

static bool may_hold_key(struct copying *copying, const char *path)
{
    struct text content = {0};

    if (cursor_matches_any(cursor_of(path + strlen(copying->copy->from)), cursor_contains,
                           (const char *const *)copying->installed.items))
        return false;
    for (size_t i = 0; i < copying->key_names.count; i++)
        if (fnmatch(copying->key_names.items[i], path_name(path), FNM_CASEFOLD) == 0)
            return true;
    if (copying->copy->goes_by_names)
        return false;
    copying->has_found_key = !path_read(path, SEARCHED_SIZE_LIMIT, &content)
        || has_bare_token(&copying->shapes, text_cursor(&content));
    shapes_find(&copying->shapes, cursor_of(path_name(path)), text_cursor(&content));
    text_wipe(&content);
    return copying->has_found_key;
}

static bool leads_out(const char *link, const char *tree)
{
    char *end = path_resolve(link, NULL, NULL);
    bool is_outside = !end || !path_is_within(end, tree);

    free(end);
    return is_outside;
}

/* Returns whether it was copied. */
static bool copy_entry(struct copying *copying, const char *path, mode_t mode)
{
    const struct tree_copy *copy = copying->copy;

    if (copying->has_failed || !(S_ISDIR(mode) || S_ISREG(mode) || S_ISLNK(mode))
        || (copy->leaves_out_keys && strcmp(path_name(path), ".git") == 0))
        return false;
    if (copy->leaves_out_keys && S_ISREG(mode) && may_hold_key(copying, path)) {
        tell_user("%s may hold a key, so it was left out", path);
        return false;
    }
    if (copy->leaves_out_keys && S_ISLNK(mode) && leads_out(path, copy->from))
        tell_user("%s is a link, and what it leads to was not copied with it", path);

    char *target = format_string("%s%s", copy->to, path + strlen(copy->from));
    int folder = path_open_parent(target);
    if (folder < 0 || !entry_copy(path, mode, folder, path_name(target)))
        copying->has_failed = !fail_errno(copying->error, "cannot copy %s", path);
    descriptor_close(&folder);
    free(target);
    return !copying->has_failed;
}

static void copy_folder(void *owner, const char *folder, struct walk_entry *entries, size_t count)
{
    for (size_t i = 0; i < count; i++) {
        char *path = format_string("%s/%s", folder, entries[i].name);

        entries[i].is_skipped = !copy_entry(owner, path, entries[i].status->st_mode);
        free(path);
    }
}

static void refuse_unseen(void *owner, const char *path)
{
    struct copying *copying = owner;

    copying->has_failed = !fail(copying->error, "%s lies too deep or cannot be listed", path);
}

bool tree_copy_run(void *owner, struct text *answer, struct error *error)
{
    struct copying copying = {owner, {.on_secret = note_key, .owner = &copying}, .error = error};
    const char *from = copying.copy->from;
    struct stat status;

    if (!path_status(from, &status))
        return fail_errno(error, "cannot copy %s", from);
    shapes_load(&copying.shapes);
    profile_words("secrets.txt", "file", &copying.key_names);
    profile_words("secrets.txt", "home", &copying.key_names);
    profile_words("secrets.txt", "installed", &copying.installed);
    if (copy_entry(&copying, from, status.st_mode) && S_ISDIR(status.st_mode))
        walk(from, &(struct walk_visitor){copy_folder, refuse_unseen, &copying, .wants_status = true});
    strings_free(&copying.installed);
    strings_free(&copying.key_names);
    shapes_free(&copying.shapes);
    return !copying.has_failed;
}
