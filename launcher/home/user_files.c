#include "launcher/home/user_files.h"

#include <string.h>

#include "launcher/home/confined/placing.h"
#include "launcher/os/walk.h"
#include "launcher/paths/homes.h"
#include "lib/base/memory.h"
#include "lib/base/profile.h"
#include "lib/process/helper.h"

enum { COPY_LIMIT = 4 << 20, NAMED_FILE_LIMIT = 100 /* Seatbelt's profile must stay small */ };

/* The fake home at one moment. */
struct listing {
    const struct run_paths *paths;
    struct strings left_out, protected;
    char *profiles;
    struct text entries;
    struct strings tops; /* they hold all that is copied, and no box's work */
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
    const char *settings = listing->paths->dsh_settings;
    bool is_top = strcmp(folder, listing->paths->boundary.fake_home) == 0 || strcmp(folder, settings) == 0;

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
        if (is_wanted && is_top && form != AS_LINK && strcmp(path, settings) != 0)
            strings_add(&listing->tops, path);
        entry->is_skipped = !is_wanted || form != AS_FOLDER;
        free(path);
    }
}

static void note_unseen(void *owner, const char *path)
{
    replace_string(&((struct listing *)owner)->unseen, copy_string(path));
}

static bool list_files(struct listing *listing, struct error *error)
{
    const char *fake_home = listing->paths->boundary.fake_home;

    listing->profiles = format_string("%s/profiles", listing->paths->dsh_settings);
    homes_list_private(fake_home, &listing->left_out);
    profile_paths("home.txt", "made", fake_home, &listing->left_out);
    strings_printf(&listing->left_out, "%s/" HOME_RECORDS, fake_home);
    profile_paths("home.txt", "protect", fake_home, &listing->protected);
    walk(fake_home, &(struct walk_visitor){add_folder, note_unseen, listing, .wants_status = true});

    bool is_whole = !listing->unseen
        || fail(error, "%s lies too deep or cannot be listed; move it out of the fake home", listing->unseen);
    strings_free(&listing->left_out);
    strings_free(&listing->protected);
    free(listing->profiles);
    free(listing->unseen);
    return is_whole;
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

static bool is_up_to_date(const struct placing *placing)
{
    struct cursor rest = placing->entries, entry;
    bool is_same = path_has_content(placing->record, rest);

    while (is_same && cursor_take_item(&rest, '\0', &entry))
        is_same = is_in_place(entry.data, placing->boundary->home);
    return is_same;
}

/* Most starts find nothing to do, and start no helper. */
bool user_files_update(const struct run_paths *paths, struct error *error)
{
    const struct boundary *boundary = &paths->boundary;
    struct listing listing = {paths};
    bool done = list_files(&listing, error);
    char *record = format_string("%s/" HOME_RECORDS "/user-files", boundary->home);
    struct placing placing = {boundary, record, text_cursor(&listing.entries), is_in_place};
    struct confinement confinement = {boundary->user_home,
                                      listing.tops,
                                      {(char *[]){boundary->home}, 1},
                                      .walks_folders = true,
                                      .copies_files = true};

    if (listing.tops.count > NAMED_FILE_LIMIT)
        confinement.readable = (struct strings){(char **)&boundary->fake_home, 1};
    done = done
        && (is_up_to_date(&placing)
            || helper_do(&(struct helper_job){placing_run, &placing, &confinement}, NULL, error));
    text_free(&listing.entries);
    strings_free(&listing.tops);
    free(record);
    return done;
}
