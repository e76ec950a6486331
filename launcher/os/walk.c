#include "launcher/os/walk.h"

#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <pthread.h>
#include <stdio.h>
#include <string.h>
#include <unistd.h>

#include "launcher/os/path.h"
#include "lib/base/memory.h"
#include "lib/process/process.h"

enum { DEPTH_LIMIT = 100, THREAD_LIMIT = 7, FOLDERS_BEFORE_THREADS = 64 };
enum { CLOCK_TICK_MS = 100 }; /* two changes within one tick can leave the same time */

struct task {
    struct task *next;
    unsigned depth;
    char path[];
};

struct walk {
    const struct walk_visitor *visitor;
    pthread_mutex_t lock;
    pthread_cond_t has_task;
    struct task *tasks;
    size_t unfinished;  /* those waiting, and those being listed */
    dev_t disk;         /* only listings from here are remembered, */
    int64_t settled_ms; /* and only of folders that last changed before this */
};

struct listing {
    struct text names; /* each followed by a NUL */
    struct walk_entry *entries;
    struct stat *statuses;
    size_t count;
    struct stat folder; /* from before it was read */
};

static void add_task(struct walk *walk, const char *folder, const char *name, unsigned depth)
{
    size_t size = strlen(folder) + (name ? 1 + strlen(name) : 0) + 1;
    struct task *task = allocate(sizeof *task + size);

    snprintf(task->path, size, "%s%s%s", folder, name ? "/" : "", name ? name : "");
    task->depth = depth;
    task->next = walk->tasks;
    walk->tasks = task;
    walk->unfinished++;
    pthread_cond_signal(&walk->has_task);
}

/* The box can close a folder to us, and the user would open it again without a thought. */
static void reopen_if_locked(const char *path, time_t since)
{
    struct stat status;

    if (!path_status(path, &status) || !S_ISDIR(status.st_mode) || status.st_ctime < since)
        return;

    int parent = path_open_parent(path);
    if (fchmodat(parent, path_name(path), (status.st_mode & ALLPERMS) | S_IRUSR | S_IXUSR,
                 AT_SYMLINK_NOFOLLOW)
        != 0)
        tell_user("cannot look into %s", path);
    descriptor_close(&parent);
}

static DIR *open_folder(const char *path, time_t reopens_since)
{
    int flags = O_RDONLY | O_DIRECTORY | O_NOFOLLOW | O_CLOEXEC, fd = open(path, flags);
    struct stat status;

    if (reopens_since
        && (fd < 0 ? errno == EACCES : fstat(fd, &status) == 0 && !(status.st_mode & S_IXUSR))) {
        reopen_if_locked(path, reopens_since);
        descriptor_close(&fd);
        fd = open(path, flags);
    }

    DIR *folder = fd < 0 ? NULL : fdopendir(fd);
    if (!folder)
        descriptor_close(&fd);
    return folder;
}

static void read_listing(DIR *folder, struct listing *listing)
{
    struct stat status;

    for (struct dirent *entry; (entry = readdir(folder));) {
        unsigned char type = entry->d_type;

        if (strcmp(entry->d_name, ".") == 0 || strcmp(entry->d_name, "..") == 0)
            continue;
        if (type == DT_UNKNOWN && fstatat(dirfd(folder), entry->d_name, &status, AT_SYMLINK_NOFOLLOW) == 0)
            type = IFTODT(status.st_mode);
        text_add_bytes(&listing->names, (struct cursor){entry->d_name, strlen(entry->d_name) + 1});
        listing->entries = grow_array(listing->entries, listing->count, sizeof *listing->entries);
        listing->entries[listing->count++] = (struct walk_entry){.type = type};
    }

    const char *name = listing->names.data;
    for (size_t i = 0; i < listing->count; name += strlen(name) + 1)
        listing->entries[i++].name = name;
}

static void read_statuses(DIR *folder, struct listing *listing)
{
    listing->statuses = allocate((listing->count + 1) * sizeof *listing->statuses);
    for (size_t i = 0; i < listing->count; i++) {
        fstatat(dirfd(folder), listing->entries[i].name, &listing->statuses[i], AT_SYMLINK_NOFOLLOW);
        listing->entries[i].status = &listing->statuses[i];
    }
}

/* The box can make no folder that is another user's. */
static bool is_ours_to_pass(const char *path)
{
    struct stat status;

    return path_status(path, &status) && S_ISDIR(status.st_mode) && status.st_uid == geteuid()
        && (status.st_mode & S_IXUSR);
}

static int64_t milliseconds(struct timespec time)
{
    return (int64_t)time.tv_sec * 1000 + time.tv_nsec / 1000000;
}

/* A time with no fraction may come from a disk that counts whole seconds. */
static bool is_worth_remembering(const struct walk *walk, const struct stat *folder)
{
    return folder->st_dev == walk->disk && folder->st_ctim.tv_nsec
        && milliseconds(folder->st_ctim) < walk->settled_ms;
}

static struct walk_stamp stamp_folder(const struct walk *walk, const struct stat *folder)
{
    uint64_t changed_ns = (uint64_t)folder->st_ctim.tv_sec * 1000000000 + (uint64_t)folder->st_ctim.tv_nsec;

    return (struct walk_stamp){(uint64_t)folder->st_dev, folder->st_ino,
                               is_worth_remembering(walk, folder) ? changed_ns : 0};
}

static bool is_known(const struct walk *walk, const struct stat *folder)
{
    struct walk_stamp stamp = stamp_folder(walk, folder);

    return walk->visitor->known
        && table_get(walk->visitor->known, (struct cursor){(char *)&stamp, sizeof stamp});
}

static struct listing *list_folder(const struct walk *walk, const char *path)
{
    const struct walk_visitor *visitor = walk->visitor;
    DIR *folder = open_folder(path, visitor->reopens_since);

    if (!folder)
        return NULL;

    struct listing *listing = allocate(sizeof *listing);
    if (visitor->remembers)
        fstat(dirfd(folder), &listing->folder);
    read_listing(folder, listing);
    if (visitor->wants_status && !is_known(walk, &listing->folder))
        read_statuses(folder, listing);
    closedir(folder);
    return listing;
}

static void free_listing(void *allocated)
{
    struct listing *listing = allocated;

    text_free(&listing->names);
    free(listing->entries);
    free(listing);
}

static struct listing *recall(const struct walk_memory *memory, const char *path)
{
    struct listing *listing = memory ? table_get(&memory->listings, cursor_of(path)) : NULL;
    struct stat now;
    bool is_same = listing && lstat(path, &now) == 0 && now.st_dev == listing->folder.st_dev
        && now.st_ino == listing->folder.st_ino && now.st_ctim.tv_sec == listing->folder.st_ctim.tv_sec
        && now.st_ctim.tv_nsec == listing->folder.st_ctim.tv_nsec;

    return is_same ? listing : NULL;
}

/* Called with the lock held, which it gives up while it waits for the disk. */
static void do_task(struct walk *walk, const struct task *task)
{
    const struct walk_visitor *visitor = walk->visitor;

    pthread_mutex_unlock(&walk->lock);

    struct listing *recalled = recall(visitor->recalls, task->path);
    struct listing *listing =
        recalled || task->depth > DEPTH_LIMIT ? recalled : list_folder(walk, task->path);
    pthread_mutex_lock(&walk->lock);
    if (!listing) {
        if (is_ours_to_pass(task->path))
            visitor->on_unseen(visitor->owner, task->path);
        return;
    }
    if (visitor->stamp)
        *visitor->stamp = stamp_folder(walk, &listing->folder);
    visitor->on_folder(visitor->owner, task->path, listing->entries, listing->count);
    for (size_t i = 0; i < listing->count; i++) {
        if (listing->entries[i].type == DT_DIR && !listing->entries[i].is_skipped)
            add_task(walk, task->path, listing->entries[i].name, task->depth + 1);
        listing->entries[i].is_skipped = false;
        listing->entries[i].status = NULL;
    }
    free(listing->statuses);
    listing->statuses = NULL;
    if (!recalled && is_worth_remembering(walk, &listing->folder))
        listing = table_put(&visitor->remembers->listings, cursor_of(task->path), listing);
    if (!recalled && listing)
        free_listing(listing);
}

/* Returns whether work is left once `most` tasks are done. */
static bool work(struct walk *walk, size_t most)
{
    pthread_mutex_lock(&walk->lock);
    while (walk->unfinished && most) {
        struct task *task = walk->tasks;

        if (!task) {
            pthread_cond_wait(&walk->has_task, &walk->lock);
            continue;
        }
        walk->tasks = task->next;
        do_task(walk, task);
        free(task);
        most--;
        if (--walk->unfinished == 0)
            pthread_cond_broadcast(&walk->has_task);
    }

    bool is_left = walk->unfinished > 0;
    pthread_mutex_unlock(&walk->lock);
    return is_left;
}

static void *help(void *walk)
{
    work(walk, SIZE_MAX);
    return NULL;
}

void walk(const char *root, const struct walk_visitor *visitor)
{
    struct walk state = {visitor, PTHREAD_MUTEX_INITIALIZER, PTHREAD_COND_INITIALIZER};
    pthread_t threads[THREAD_LIMIT];
    long count = 0;
    struct timespec now;
    struct stat status;

    if (visitor->remembers && walk_trusts_times(root) && stat(root, &status) == 0
        && clock_gettime(CLOCK_REALTIME, &now) == 0) {
        state.disk = status.st_dev;
        state.settled_ms = milliseconds(now) - CLOCK_TICK_MS;
    }
    add_task(&state, root, NULL, 0);
    if (!work(&state, FOLDERS_BEFORE_THREADS))
        return;
    for (long cores = sysconf(_SC_NPROCESSORS_ONLN); count < THREAD_LIMIT && count < cores - 1
         && pthread_create(&threads[count], NULL, help, &state) == 0;)
        count++;
    help(&state);
    while (count)
        pthread_join(threads[--count], NULL);
}

void walk_memory_free(struct walk_memory *memory)
{
    table_free(&memory->listings, free_listing);
}
