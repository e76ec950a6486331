#include "launcher/sandbox/linux/kernel_limits.h"

#include <fcntl.h>
#include <inttypes.h>
#include <sched.h>
#include <stdio.h>
#include <string.h>
#include <sys/resource.h>
#include <sys/utsname.h>
#include <unistd.h>

#include "launcher/sandbox/linux/linux.h"
#include "lib/base/file.h"
#include "lib/base/memory.h"

#define CGROUP_PREFIX "dsh-airlock-"

enum { THREADS_EACH = 3, SPARE_THREADS = 1024, SETTING_LIMIT = 4096, CPU_PERIOD_US = 100000 };

uint64_t labelled_number(struct cursor content, const char *label)
{
    struct cursor before;
    uint64_t number = 0;

    if (cursor_take_until(&content, label, &before)) {
        cursor_take_while(&content, byte_is_blank);
        cursor_to_number(cursor_take_while(&content, byte_is_digit), 10, UINT64_MAX, &number);
    }
    return number;
}

/* The kernel counts threads, and we count processes. */
static uint64_t thread_limit(const struct limits *limits)
{
    uint64_t processes = limits_get(limits, LIMIT_PROCESSES);

    return processes ? processes * THREADS_EACH + SPARE_THREADS : 0;
}

/* Before 5.14, RLIMIT_NPROC counts all that the user runs. */
static bool counts_by_namespace(void)
{
    struct utsname system;

    return uname(&system) == 0 && strverscmp(system.release, "5.14") >= 0;
}

/* dsh's box gets more, so that it can still start a thread while a command has all of its own. */
static void limit_threads(const struct box_plan *plan)
{
    uint64_t most = thread_limit(plan->limits);
    struct rlimit own;

    if (!most || !counts_by_namespace() || getrlimit(RLIMIT_NPROC, &own) != 0)
        return;
    most += plan->role == BOX_CALLER ? SPARE_THREADS : 0;
    own.rlim_cur = own.rlim_cur < most ? own.rlim_cur : most;
    own.rlim_max = own.rlim_max < most ? own.rlim_max : most;
    setrlimit(RLIMIT_NPROC, &own);
}

/* Builds then start no more jobs than can run. Each run begins at another core. */
static void limit_cores(const struct box_plan *plan)
{
    int wanted = (int)((limits_get(plan->limits, LIMIT_CPUS) + ONE_CORE - 1) / ONE_CORE % CPU_SETSIZE);
    cpu_set_t cores;

    if (!wanted || sched_getaffinity(0, sizeof cores, &cores) != 0)
        return;

    int count = CPU_COUNT(&cores), place = getppid() % count;
    for (int core = 0; core < CPU_SETSIZE; core++)
        if (CPU_ISSET(core, &cores) && place++ % count >= wanted)
            CPU_CLR(core, &cores);
    sched_setaffinity(0, sizeof cores, &cores);
}

void kernel_limits_enter(const struct box_plan *plan)
{
    /* Should the whole machine run out of memory, commands go first, then dsh, and then the user's programs.
     */
    setting_write("/proc/self/oom_score_adj", plan->role == BOX_CALLER ? "500" : "1000");
    limit_threads(plan);
    limit_cores(plan);
}

/* By default /tmp and /dev together come to the limit. /tmp gets more, since installers unpack there. */
uint64_t kernel_limits_temp_size(const struct limits *limits, const char *path)
{
    uint64_t memory = limits_get(limits, LIMIT_MEMORY), third = limits_get(NULL, LIMIT_MEMORY) / 3;

    if (memory && limits && limits->stated[LIMIT_MEMORY])
        return memory;
    return strcmp(path, "/tmp") == 0 ? 2 * third : third;
}

static char *read_in(const char *folder, const char *name)
{
    char *path = format_string("%s/%s", folder, name);
    struct text content = {0};

    BEST_EFFORT(file_read(path, SETTING_LIMIT, &content, NULL));
    free(path);
    return text_release(&content);
}

static bool write_in(const char *folder, const char *name, uint64_t number, const char *suffix)
{
    char *path = format_string("%s/%s", folder, name),
         *value = format_string("%" PRIu64 "%s", number, suffix);
    bool is_written = setting_write(path, value);

    free(value);
    free(path);
    return is_written;
}

static bool holds_back(const char *group, const char *name)
{
    char *value = read_in(group, name);
    bool is_set = byte_is_digit((uint8_t)value[0]);

    free(value);
    return is_set;
}

/* The folder above `own`, if systemd has given it to this user with the memory controller. To leave a cgroup
 * that has limits would be to escape them. */
static char *find_delegated(const char *own)
{
    char *above = folder_of(own), *controllers = read_in(above, "cgroup.subtree_control");
    struct stat status;
    bool is_usable = strstr(own, "/user@") && strstr(controllers, "memory") && stat(above, &status) == 0
        && status.st_uid == geteuid() && !holds_back(own, "memory.max") && !holds_back(own, "memory.high")
        && !holds_back(own, "cpu.max");

    free(controllers);
    if (!is_usable)
        replace_string(&above, NULL);
    return above;
}

static char *find_own(void)
{
    char *list = read_in("/proc/self", "cgroup");
    struct cursor rest = cursor_of(list), path = {0};

    if (cursor_skip(&rest, "0::"))
        cursor_take_item(&rest, '\n', &path);

    char *own = format_string("/sys/fs/cgroup%.*s", CURSOR_FORMAT(path));
    free(list);
    return own;
}

/* Those of runs that have ended, or were killed. */
static void remove_stale(const char *above)
{
    struct strings names = {0};

    folder_list(above, &names);
    for (size_t i = 0; i < names.count; i++) {
        struct cursor name = cursor_of(names.items[i]);
        char *path = format_string("%s/%s", above, names.items[i]);
        uint64_t pid;

        if (cursor_skip(&name, CGROUP_PREFIX) && cursor_to_number(name, 10, INT32_MAX, &pid)
            && getpgid((pid_t)pid) < 0)
            rmdir(path);
        free(path);
    }
    strings_free(&names);
}

char *cgroup_open_beside(const char *own, const struct limits *limits)
{
    uint64_t memory = limits_get(limits, LIMIT_MEMORY), cpus = limits_get(limits, LIMIT_CPUS);
    char *above = find_delegated(own);

    if (!above)
        return NULL;
    remove_stale(above);

    char *group = format_string("%s/" CGROUP_PREFIX "%d", above, getpid());
    mkdir(group, 0755);
    if (memory)
        write_in(group, "memory.max", memory + memory / 8, "");
    if (thread_limit(limits))
        write_in(group, "pids.max", thread_limit(limits) + SPARE_THREADS, "");
    if (cpus)
        write_in(group, "cpu.max", cpus * (CPU_PERIOD_US / ONE_CORE), " 100000");
    free(above);
    return group;
}

char *cgroup_open(const struct limits *limits)
{
    char *own = find_own(), *group = cgroup_open_beside(own, limits);

    free(own);
    return group;
}

void cgroup_remove_stale(void)
{
    char *own = find_own(), *above = folder_of(own);

    remove_stale(above);
    free(above);
    free(own);
}

void cgroup_join(const char *group, pid_t pid)
{
    write_in(group, "cgroup.procs", (uint64_t)pid, "");
}

uint64_t cgroup_count_kills(const char *group)
{
    char *events = read_in(group, "memory.events");
    uint64_t count = labelled_number(cursor_of(events), "\noom_kill ");

    free(events);
    return count;
}

void kernel_limits_describe(struct text *text)
{
    char *own = find_own(), *above = find_delegated(own);

    text_add(text, "the kernel sizes /tmp and /dev, and picks the cores");
    if (counts_by_namespace() && geteuid() != 0)
        text_add(text, "; it caps processes and threads");
    text_add(text,
             above ? "\na cgroup stops memory at an eighth over its limit"
                   : "\nno cgroup is delegated to you here, so memory is only watched");
    free(above);
    free(own);
}
