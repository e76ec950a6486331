#include "launcher/sandbox/linux/mounts.h"

#include <string.h>

#include "lib/base/memory.h"
#include "lib/base/profile.h"

static void add_step(struct mounts *mounts, enum mount_action action, const char *path, const char *source)
{
    mounts->steps = grow_array(mounts->steps, mounts->count, sizeof *mounts->steps);
    mounts->steps[mounts->count++] = (struct mount_step){action, copy_string(path), copy_string(source)};
}

static void add_cover(struct mounts *mounts, struct strings *covers, enum mount_action action,
                      const char *path)
{
    if (!strings_contain(covers, path)) {
        add_step(mounts, action, path, NULL);
        strings_add(covers, path);
    }
}

/* The folders that lead through a temp folder to a path would seem writable, and lose the data. Where other
 * boxes write that folder, they could also put a link in the way. */
static void cover_way_through_temp(const struct box_plan *plan, const char *path, struct mounts *mounts,
                                   struct strings *covers)
{
    char *top = plan_top_in_temp(plan, path);

    if (top && strcmp(top, path) != 0 && plan_access_around(plan, path) == BOX_HIDDEN)
        add_cover(mounts, covers, MOUNT_EMPTY, top);
    free(top);
}

/* Bubblewrap mounts /proc, since that must be done from inside. */
static void add_kernel_folders(const struct box_plan *plan, struct mounts *mounts)
{
    struct strings devices = {0}, links = {0};

    profile_words("linux/mounts.txt", "device", &devices);
    profile_words("linux/mounts.txt", "link", &links);
    add_step(mounts, MOUNT_FOLDER, "/proc", NULL);
    add_step(mounts, MOUNT_EMPTY, "/dev", NULL);
    add_step(mounts, MOUNT_FOLDER, "/dev/shm", NULL);
    add_step(mounts, MOUNT_TERMINALS, "/dev/pts", NULL);
    for (size_t i = 0; i < devices.count; i++)
        add_step(mounts, MOUNT_DEVICE, devices.items[i], devices.items[i]);
    if (plan->terminal)
        add_step(mounts, MOUNT_DEVICE, "/dev/console", plan->terminal); /* so that it has a name */
    for (size_t i = 0; i + 1 < links.count; i += 2)
        add_step(mounts, MOUNT_LINK, links.items[i], links.items[i + 1]);
    strings_free(&devices);
    strings_free(&links);
}

static void add_temp(const struct box_plan *plan, struct mounts *mounts)
{
    if (plan->shared)
        add_step(mounts, MOUNT_WRITE, plan->shared->temp, plan->shared->temp_source);
    if (plan->role != BOX_COMMANDS)
        add_step(mounts, MOUNT_EMPTY, plan->temp, NULL);
    if (plan_access(plan, "/var/tmp") == BOX_HIDDEN && !plan_shows_within(plan, "/var/tmp"))
        add_step(mounts, MOUNT_LINK, "/var/tmp", "/tmp");
}

static void add_path(const struct box_path *entry, struct mounts *mounts, struct strings *covers)
{
    if (entry->kind == BOX_MISSING)
        return; /* a mount point would stay behind as litter */
    if (entry->kind == BOX_LINK)
        add_step(mounts, MOUNT_PIN, entry->path, NULL);
    else if (entry->access != BOX_HIDDEN)
        add_step(mounts, entry->access == BOX_WRITE ? MOUNT_WRITE : MOUNT_READ, entry->path, entry->path);
    else if (entry->kind == BOX_FOLDER)
        add_cover(mounts, covers, entry->is_barred ? MOUNT_BARRED : MOUNT_EMPTY, entry->path);
    else
        add_step(mounts, MOUNT_READ, entry->path, "/dev/null");
}

/* The first box has made a link that lies right in the shared temp folder. */
static void add_links(const struct box_plan *plan, struct mounts *mounts, struct strings *covers)
{
    for (size_t i = 0; i < plan->links.paths.count; i++) {
        const char *path = plan->links.paths.items[i];
        char *top = plan_top_in_temp(plan, path);

        if (plan_access(plan, path) == BOX_HIDDEN
            && !(plan->role == BOX_COMMANDS && top && strcmp(top, path) == 0)) {
            cover_way_through_temp(plan, path, mounts, covers);
            add_step(mounts, MOUNT_LINK, path, plan->links.targets.items[i]);
        }
        free(top);
    }
}

/* Where the user shows a file of the host's, such as /etc/hosts, it takes the place of ours. */
static void add_files(const struct box_plan *plan, struct mounts *mounts)
{
    char *program = format_string("%s/" BOX_PROGRAM, plan->files);

    for (size_t i = 0; i < plan->file_paths.count; i++) {
        const char *path = plan->file_paths.items[i];

        if (plan_access(plan, path) == BOX_HIDDEN && !strings_contain(&plan->links.paths, path)) {
            add_step(mounts, MOUNT_FILE, path, NULL);
            mounts->steps[mounts->count - 1].content = text_cursor(&plan->file_contents[i]);
        }
    }
    add_step(mounts, MOUNT_READ, program, plan->program);
    free(program);
}

/* For a program that names the system's git by its path, or sets a PATH of its own. */
static void wrap_system_git(const struct box_plan *plan, struct mounts *mounts)
{
    char *moved = format_string("%s/" MOVED_GIT, plan->files),
         *wrapper = format_string("%s%s/" BOX_GIT, plan->root, plan->files);

    add_step(mounts, MOUNT_READ, moved, plan->system_git);
    add_step(mounts, MOUNT_READ, plan->system_git, wrapper);
    free(wrapper);
    free(moved);
}

void mounts_list(const struct box_plan *plan, struct mounts *mounts)
{
    struct strings covers = {0};

    add_kernel_folders(plan, mounts);
    add_temp(plan, mounts);
    for (size_t i = 0; i < plan->path_count; i++) {
        cover_way_through_temp(plan, plan->paths[i].path, mounts, &covers);
        add_path(&plan->paths[i], mounts, &covers);
    }
    add_links(plan, mounts, &covers);
    add_files(plan, mounts);
    if (plan->system_git)
        wrap_system_git(plan, mounts);
    for (size_t i = 0; i < covers.count; i++)
        add_step(mounts, MOUNT_SEAL, covers.items[i], NULL);
    add_step(mounts, MOUNT_SEAL, "/", NULL);
    strings_free(&covers);
}

char *mounts_format(const struct mounts *mounts)
{
    static const char *const names[] = {
        [MOUNT_WRITE] = "write",    [MOUNT_READ] = "read",   [MOUNT_DEVICE] = "device",
        [MOUNT_TERMINALS] = "ptys", [MOUNT_EMPTY] = "empty", [MOUNT_BARRED] = "barred",
        [MOUNT_FOLDER] = "folder",  [MOUNT_LINK] = "link",   [MOUNT_FILE] = "file",
        [MOUNT_SEAL] = "seal",      [MOUNT_PIN] = "pin",
    };
    struct text text = {0};

    for (const struct mount_step *step = mounts->steps; step < mounts->steps + mounts->count; step++) {
        text_printf(&text, "%-7s", names[step->action]);
        text_add_printable(&text, cursor_of(step->path));
        if (step->source && strcmp(step->source, step->path) != 0) {
            text_add(&text, " -> ");
            text_add_printable(&text, cursor_of(step->source));
        }
        text_add(&text, "\n");
    }
    return text_release(&text);
}

void mounts_free(struct mounts *mounts)
{
    for (size_t i = 0; i < mounts->count; i++) {
        free(mounts->steps[i].path);
        free(mounts->steps[i].source);
    }
    free(mounts->steps);
    *mounts = (struct mounts){0};
}
