/* Processes, as /proc shows them. */
#include <dirent.h>
#include <fcntl.h>
#include <linux/magic.h>
#include <stdio.h>
#include <string.h>
#include <sys/syscall.h>
#include <sys/vfs.h>
#include <unistd.h>

#include "launcher/sandbox/linux/kernel_limits.h"
#include "lib/base/memory.h"
#include "lib/base/table.h"
#include "lib/process/process.h"

enum { PAGE_ROOM = 2048 };
/* The columns of /proc/PID/stat, as proc(5) numbers them. */
enum { STATE = 3, PARENT, GROUP, FIRST_TIME = 14, LAST_TIME = 17, THREADS = 20, BIRTH = 22, RESIDENT = 24 };

static void list(struct pids *pids)
{
    DIR *folder = opendir("/proc");
    uint64_t pid;

    for (struct dirent *entry; folder && (entry = readdir(folder));)
        if (cursor_to_number(cursor_of(entry->d_name), 10, INT32_MAX, &pid))
            pids_add(pids, (pid_t)pid);
    if (folder)
        closedir(folder);
}

/* It stays tied to one process, whoever gets the number next. */
static int open_process(pid_t pid)
{
    char path[32];

    snprintf(path, sizeof path, "/proc/%d", pid);
    return open(path, O_RDONLY | O_DIRECTORY | O_CLOEXEC);
}

static struct cursor read_part(int process, const char *name, char page[PAGE_ROOM])
{
    int fd = process < 0 ? -1 : openat(process, name, O_RDONLY | O_CLOEXEC);
    ssize_t size = fd < 0 ? 0 : read(fd, page, PAGE_ROOM);

    descriptor_close(&fd);
    return (struct cursor){page, size > 0 ? (size_t)size : 0};
}

/* The name may hold anything, brackets too, so it ends at the last of those. */
static bool read_status(int process, pid_t pid, struct process_sample *sample)
{
    char page[PAGE_ROOM];
    struct cursor rest = read_part(process, "stat", page), name, word, state = {0};
    const char *end = memrchr(rest.data, ')', rest.size);
    uint64_t columns[RESIDENT + 1] = {0}, ticks = 0;

    if (!end || !cursor_take_until(&rest, "(", &word) || !cursor_take(&rest, (size_t)(end - rest.data), &name)
        || !cursor_skip(&rest, ") ") || !cursor_take_item(&rest, ' ', &state))
        return false;
    for (size_t i = PARENT; i <= RESIDENT && cursor_take_item(&rest, ' ', &word); i++)
        cursor_to_number(word, 10, UINT64_MAX, &columns[i]);
    for (size_t i = FIRST_TIME; i <= LAST_TIME; i++)
        ticks += columns[i];
    *sample = (struct process_sample){pid,
                                      (pid_t)columns[PARENT],
                                      (pid_t)columns[GROUP],
                                      columns[BIRTH],
                                      ticks * 1000 / (uint64_t)sysconf(_SC_CLK_TCK),
                                      columns[RESIDENT] * (uint64_t)sysconf(_SC_PAGESIZE),
                                      .is_stopped = cursor_equals_any_case(state, "T"),
                                      .is_dead = cursor_equals(state, "Z") && columns[THREADS] <= 1};
    snprintf(sample->name, sizeof sample->name, "%.*s", CURSOR_FORMAT(name));
    return true;
}

static bool read_process(pid_t pid, struct process_sample *sample)
{
    int process = open_process(pid);
    bool is_read = read_status(process, pid, sample);

    descriptor_close(&process);
    return is_read;
}

static void send_signal(const struct process_sample *sample, int number)
{
    int process = open_process(sample->pid);
    struct process_sample now;

    if (read_status(process, sample->pid, &now) && now.birth == sample->birth)
        syscall(SYS_pidfd_send_signal, process, number, NULL, 0);
    descriptor_close(&process);
}

/* Pages of files are left out, since the kernel can take them back. */
static void measure(struct process_sample *sample, bool refines)
{
    char page[PAGE_ROOM];
    int process = open_process(sample->pid);
    struct cursor counts = read_part(process, "io", page);

    sample->written = labelled_number(counts, "\nwchar:") + labelled_number(counts, "\nwrite_bytes:");

    struct cursor sums = refines ? read_part(process, "smaps_rollup", page) : cursor_of("");
    if (cursor_contains(sums, "\nPss_Anon:")) {
        sample->shared = 1024 * labelled_number(sums, "\nPss_Shmem:");
        sample->memory = 1024 * labelled_number(sums, "\nPss_Anon:") + sample->shared;
    }
    descriptor_close(&process);
}

/* 0 for one that has been counted. */
static uint64_t measure_mount(const char *path, struct table *counted)
{
    struct statfs disk;

    if (statfs(path, &disk) != 0 || disk.f_type != TMPFS_MAGIC)
        return 0;

    struct stat status;
    if (stat(path, &status) != 0
        || table_put(counted, (struct cursor){(char *)&status.st_dev, sizeof status.st_dev}, counted))
        return 0;
    return (disk.f_blocks - disk.f_bfree) * (uint64_t)disk.f_bsize
        + (disk.f_files - disk.f_ffree) * INODE_COST;
}

/* The machine's own come first, and count for nothing: a box that is being built still shows those. */
static uint64_t measure_temp(const struct pids *inits)
{
    static const char *const folders[] = {"/tmp", "/dev", "/run/tmp"};
    struct table counted = {0};
    uint64_t bytes = 0;
    char path[64];

    for (size_t i = 0; i < COUNT_OF(folders); i++)
        measure_mount(folders[i], &counted);
    for (size_t i = 0; i < inits->count * COUNT_OF(folders); i++) {
        snprintf(path, sizeof path, "/proc/%d/root%s", inits->items[i / COUNT_OF(folders)],
                 folders[i % COUNT_OF(folders)]);
        bytes += measure_mount(path, &counted);
    }
    table_free(&counted, NULL);
    return bytes;
}

const struct meter linux_meter = {
    .init_depth = 2, /* bubblewrap stays between */
    .list = list,
    .read = read_process,
    .signal = send_signal,
    .measure = measure,
    .measure_temp = measure_temp,
    .open_group = cgroup_open,
    .remove_groups = cgroup_remove_stale,
    .join_group = cgroup_join,
    .count_group_kills = cgroup_count_kills,
    .describe = kernel_limits_describe,
};
