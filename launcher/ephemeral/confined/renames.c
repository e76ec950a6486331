#include "launcher/ephemeral/confined/renames.h"

#include <unistd.h>

#include "launcher/ephemeral/confined/entry.h"
#include "lib/base/memory.h"
#include "lib/base/siphash.h"
#include "lib/process/process.h"

/* The lines of the held files are a set of bits. Where two lines share one, a file is only kept needlessly.
 */
enum { SAMPLE_SIZE = 64 * 1024, SET_BYTES = 4 << 20 };

/* The start of a file, or what a link holds. An empty file gets a line that stands for it. */
static void read_sample(const char *path, mode_t mode, struct text *sample)
{
    char *target = S_ISLNK(mode) ? entry_target(path) : NULL;
    int fd = S_ISREG(mode) ? path_open(path) : -1;
    ssize_t size = fd < 0 ? 0 : read(fd, text_reserve(sample, SAMPLE_SIZE), SAMPLE_SIZE);

    if (size > 0)
        text_resize(sample, size);
    else
        text_add(sample, target ? target : "(empty)");
    descriptor_close(&fd);
    free(target);
}

/* The percentage of the file that is in lines of the set. With `adds`, puts the others in. */
static size_t compare_lines(uint8_t *set, const char *path, mode_t mode, bool adds)
{
    struct text sample = {0};
    struct cursor line;
    size_t known = 0, all = 0;

    read_sample(path, mode, &sample);
    for (struct cursor rest = text_cursor(&sample); cursor_take_item(&rest, '\n', &line);) {
        uint64_t hash = siphash((uint64_t[2]){0}, line);
        uint8_t *byte = &set[hash / 8 % SET_BYTES], bit = (uint8_t)(1U << hash % 8);

        known += *byte & bit ? line.size + 1 : 0;
        all += line.size + 1;
        *byte |= adds ? bit : 0;
    }
    text_free(&sample);
    return all ? known * 100 / all : 0;
}

static void add_target(uint8_t **set, const struct changes *changes, const struct change *change)
{
    if (change->repository_size || !change->now.mode || S_ISDIR(change->now.mode))
        return;

    char *source = change_source(changes, change);
    *set = *set ? *set : allocate(SET_BYTES);
    compare_lines(*set, source, (mode_t)change->now.mode, true);
    free(source);
}

/* As git does, takes half for enough. A file that another has replaced, as when logs are rotated, must have
 * moved whole: one that was only edited may well resemble its neighbours. */
static bool is_source(uint8_t *set, const struct change *change)
{
    if (change->obstacle || change->repository_size || !change->then.mode || S_ISDIR(change->then.mode))
        return false;

    struct stamp found = entry_stamp(change->path);
    return stamp_resembles(&found, &change->then)
        && compare_lines(set, change->path, (mode_t)found.mode, false) >= (change_removes(change) ? 50 : 100);
}

void renames_hold_sources(struct changes *changes)
{
    uint8_t *set = NULL;

    for (size_t i = 0; i < changes->count; i++)
        if (changes->items[i].obstacle)
            add_target(&set, changes, &changes->items[i]);
    for (bool has_grown = set != NULL; has_grown;) {
        has_grown = false;
        for (struct change *change = changes->items; change < changes->items + changes->count; change++) {
            if (is_source(set, change)) {
                change->obstacle = "it was moved to a file that is held back";
                add_target(&set, changes, change);
                has_grown |= change->now.mode != 0;
            }
        }
    }
    free(set);
}
