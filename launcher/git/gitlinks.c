#include "launcher/git/gitlinks.h"

#include <inttypes.h>
#include <string.h>

#include "launcher/git/tracked.h"
#include "launcher/os/walk.h"
#include "lib/base/file.h"
#include "lib/base/memory.h"

struct listing {
    char *stamp;
    struct strings paths;
    bool is_whole;
};

static void free_listing(void *allocated)
{
    struct listing *listing = allocated;

    if (listing) {
        free(listing->stamp);
        strings_free(&listing->paths);
    }
    free(listing);
}

static void add_gitlink(void *listing, const struct git_index *entry)
{
    struct strings *paths = &((struct listing *)listing)->paths;

    if (entry->is_gitlink && paths->count <= GITLINK_LIMIT)
        strings_add(paths, text_string(&entry->path));
}

static bool read_indexes(const struct git_checkout *checkout, struct listing *listing)
{
    struct strings names = {0};
    bool is_whole = git_checkout_read_index(checkout, "index", add_gitlink, listing);

    folder_list(checkout->git_folder, &names);
    for (size_t i = 0; i < names.count; i++)
        if (cursor_starts_with(cursor_of(names.items[i]), "sharedindex."))
            is_whole &= git_checkout_read_index(checkout, names.items[i], add_gitlink, listing);
    strings_free(&names);
    return is_whole;
}

static const struct listing *list(struct gitlinks *gitlinks, const struct git_checkout *checkout)
{
    char *path = format_string("%s/index", checkout->git_folder);
    struct listing *listing = table_get(&gitlinks->indexes, cursor_of(path));
    struct stat status = {0};

    stat(path, &status);

    char *stamp = format_string("%ju %jd %jd.%ld", (uintmax_t)status.st_ino, (intmax_t)status.st_size,
                                (intmax_t)status.st_ctim.tv_sec, status.st_ctim.tv_nsec);
    if (!listing || strcmp(listing->stamp, stamp) != 0) {
        listing = allocate(sizeof *listing);
        listing->stamp = copy_string(stamp);
        listing->is_whole = read_indexes(checkout, listing);
        free_listing(table_put(&gitlinks->indexes, cursor_of(path), listing));
    }
    free(stamp);
    free(path);
    return listing;
}

bool gitlinks_follow(struct gitlinks *gitlinks, const struct strings *trees, struct strings *work_trees)
{
    struct table seen = {0};
    size_t count = 0;
    bool is_whole = true;

    for (size_t i = 0; i < work_trees->count; i++)
        table_put(&seen, cursor_of(work_trees->items[i]), &seen);
    for (size_t i = 0; is_whole && i < work_trees->count; i++) {
        struct git_checkout checkout;

        if (!git_checkout_open(&checkout, work_trees->items[i]))
            continue;

        const struct listing *listing = list(gitlinks, &checkout);
        count += listing->paths.count;
        is_whole = listing->is_whole && count <= GITLINK_LIMIT;
        for (size_t j = 0; is_whole && j < listing->paths.count; j++) {
            char *path = path_resolve_from(checkout.work_tree, cursor_of(listing->paths.items[j]));

            if (path && path_is_within_any(path, trees) && !table_put(&seen, cursor_of(path), &seen))
                strings_add(work_trees, path);
            free(path);
        }
        git_checkout_free(&checkout);
    }
    table_free(&seen, NULL);
    return is_whole;
}
