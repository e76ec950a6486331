#include "launcher/home/user_files.h"

#include <errno.h>
#include <string.h>

#include "launcher/home/confined/placing.h"
#include "launcher/os/walk.h"
#include "launcher/paths/homes.h"
#include "lib/base/file.h"
#include "lib/base/memory.h"
#include "lib/base/profile.h"
#include "lib/process/helper.h"

enum { COPY_LIMIT = 4 << 20, NAMED_FILE_LIMIT = 100 /* Seatbelt's profile must stay small */ };

/* The fake home at one moment. Each entry is "VERSION/NAME" and a NUL, with folders before what they hold. */
struct listing {
    const struct run_paths *paths;
    struct strings left_out, protected;
    char *profiles;
    struct text entries;
    char *unseen;
};

/* dsh writes in its profiles while it composes them, so those are copied. */
static char choose_form(const struct listing *listing, const char *path, const struct stat *status)
{
    if (path_is_within_any(path, &listing->protected) && !strings_contain(&listing->protected, path)
        && !path_is_within(path, listing->profiles))
        return AS_LINK;
    if (S_ISDIR(status->st_mode))
        return AS_FOLDER;
    return S_ISREG(status->st_mode) && status->st_size <= COPY_LIMIT ? AS_COPY : AS_LINK;
}

static void add_folder(void *owner, const char *folder, struct walk_entry *entries, size_t count)
{
    struct listing *listing = owner;

    for (struct walk_entry *entry = entries; entry && entry < entries + count; entry++) {
        const struct stat *status = entry->status;
        char *path = format_string("%s/%s", folder, entry->name), form = choose_form(listing, path, status);
        bool is_wanted = status->st_mode && !strings_contain(&listing->left_out, path);

        if (is_wanted && form == AS_COPY)
            text_printf(&listing->entries, "%c %jd %jd.%ld", form, (intmax_t)status->st_size,
                        (intmax_t)status->st_ctim.tv_sec, status->st_ctim.tv_nsec);
        else if (is_wanted)
            text_printf(&listing->entries, "%c", form);
        if (is_wanted)
            text_printf(&listing->entries, "%s%c", path + strlen(listing->paths->boundary.fake_home), 0);
        entry->is_skipped = !is_wanted || form != AS_FOLDER;
        free(path);
    }
}

static void note_unseen(void *owner, const char *path)
{
    replace_string(&((struct listing *)owner)->unseen, copy_string(path));
}

static bool list_files(const struct run_paths *paths, struct text *entries, struct error *error)
{
    struct listing listing = {paths, .profiles = format_string("%s/profiles", paths->dsh_settings)};

    homes_list_private(paths->boundary.fake_home, &listing.left_out);
    profile_paths("home.txt", "made", paths->boundary.fake_home, &listing.left_out);
    strings_printf(&listing.left_out, "%s/" HOME_RECORDS, paths->boundary.fake_home);
    profile_paths("home.txt", "protect", paths->boundary.fake_home, &listing.protected);
    walk(paths->boundary.fake_home,
         &(struct walk_visitor){add_folder, note_unseen, &listing, .wants_status = true});
    *entries = listing.entries;

    bool is_whole = !listing.unseen
        || fail(error, "%s lies too deep or cannot be listed; move it out of the fake home", listing.unseen);
    strings_free(&listing.left_out);
    strings_free(&listing.protected);
    free(listing.profiles);
    free(listing.unseen);
    return is_whole;
}

/* The table leads from each name to its entry. */
static void split(const struct text *listing, struct strings *entries, struct table *by_name)
{
    struct cursor rest = text_cursor(listing), entry;

    while (cursor_take_item(&rest, '\0', &entry) && cursor_contains(entry, "/")) {
        char *copy = cursor_copy(entry);

        strings_adopt(entries, copy);
        table_put(by_name, cursor_of(name_of(copy)), copy);
    }
}

/* What the box has made of a copy stays, unless it has removed it. A power cut can leave a copy empty. */
static bool is_in_place(const char *entry, const char *home)
{
    char *path = format_string("%s%s", home, name_of(entry));
    struct stat status;
    /* A profile's packages are many, and no box that runs the user's work can put a link on the way to them.
     */
    bool exists = cursor_starts_with(cursor_of(name_of(entry)), "/.dsh/profiles/")
        ? lstat(path, &status) == 0
        : path_status(path, &status);

    free(path);
    if (!exists)
        return false;
    return *entry == AS_FOLDER ? S_ISDIR(status.st_mode)
                               : status.st_size || cursor_starts_with(cursor_of(entry), "f 0 ");
}

static void find_work(struct placing *placing, const struct text *earlier, const struct text *present)
{
    struct strings then = {0}, now = {0};
    struct table then_by_name = {0}, now_by_name = {0};

    split(earlier, &then, &then_by_name);
    split(present, &now, &now_by_name);
    for (size_t i = then.count; i-- > 0;) {
        const char *entry = then.items[i], *successor = table_get(&now_by_name, cursor_of(name_of(entry)));

        if (!successor || *successor != *entry)
            strings_add(&placing->to_remove, entry);
    }
    for (size_t i = 0; i < now.count; i++) {
        const char *entry = now.items[i], *known = table_get(&then_by_name, cursor_of(name_of(entry)));

        if (!known || strcmp(known, entry) != 0 || !is_in_place(entry, placing->boundary->home))
            strings_add(&placing->to_put, entry);
    }
    strings_free(&then);
    strings_free(&now);
    table_free(&then_by_name, NULL);
    table_free(&now_by_name, NULL);
}

/* Most starts find nothing to do, and start no helper. */
static bool bring_in_step(const struct boundary *boundary, const struct text *earlier,
                          const struct text *present, struct error *error)
{
    struct placing placing = {boundary};
    struct confinement confinement = {boundary->user_home, .walks_folders = true, .copies_files = true};

    find_work(&placing, earlier, present);
    strings_add(&confinement.writable, boundary->home);
    for (size_t i = 0; i < placing.to_put.count; i++)
        if (*placing.to_put.items[i] == AS_COPY)
            strings_printf(&confinement.readable, "%s%s", boundary->fake_home,
                           name_of(placing.to_put.items[i]));
    if (confinement.readable.count > NAMED_FILE_LIMIT) {
        strings_free(&confinement.readable);
        strings_add(&confinement.readable, boundary->fake_home);
    }

    bool done = (!placing.to_remove.count && !placing.to_put.count)
        || helper_do(&(struct helper_job){placing_run, &placing, &confinement}, NULL, error);
    strings_free(&placing.to_remove);
    strings_free(&placing.to_put);
    confinement_free(&confinement);
    return done;
}

bool user_files_update(const struct run_paths *paths, struct error *error)
{
    char *record = format_string("%s/" HOME_RECORDS "/user-files", paths->boundary.home);
    struct text earlier = {0}, present = {0};
    bool done = (file_read(record, SIZE_MAX / 2, &earlier, error) || errno == ENOENT)
        && list_files(paths, &present, error) && bring_in_step(&paths->boundary, &earlier, &present, error)
        && (cursors_equal(text_cursor(&earlier), text_cursor(&present))
            || file_replace(record, text_cursor(&present), 0600, error));

    text_free(&earlier);
    text_free(&present);
    free(record);
    return done;
}
