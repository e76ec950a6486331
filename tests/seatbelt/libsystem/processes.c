/* libproc and sandbox_check(), from Linux's /proc. Only a process outside every sandbox calls these. */
#include <dirent.h>
#include <libproc.h>
#include <mach/mach_time.h>
#include <stdarg.h>
#include <stdio.h>
#include <string.h>
#include <sys/proc.h>
#include <unistd.h>

#include "lib/base/file.h"
#include "lib/base/memory.h"
#include "tests/seatbelt/protocol.h"

/* As on Apple's own chips. */
enum { TICK_NUMERATOR = 125, TICK_DENOMINATOR = 3, TICKS_PER_JIFFY = 240000 };
enum { PARENT = 4, GROUP, USER = 14, SYSTEM, CHILD_USER, CHILD_SYSTEM, BIRTH = 22, RESIDENT = 24, COLUMNS };

int sandbox_check(pid_t pid, const char *operation, int type, ...);
extern const int SANDBOX_CHECK_NO_REPORT;
const int SANDBOX_CHECK_NO_REPORT = 0x40000000;

kern_return_t mach_timebase_info(mach_timebase_info_data_t *info)
{
    *info = (mach_timebase_info_data_t){TICK_NUMERATOR, TICK_DENOMINATOR};
    return KERN_SUCCESS;
}

/* The newest first, as a Mac has them. */
int proc_listallpids(void *buffer, int size)
{
    struct dirent **entries;
    int count = 0;

    for (int i = scandir(UNJUDGED_PROC, &entries, NULL, versionsort); i-- > 0; free(entries[i])) {
        pid_t pid = (pid_t)strtol(entries[i]->d_name, NULL, 10);

        if (pid && buffer && count < size / (int)sizeof pid)
            ((pid_t *)buffer)[count++] = pid;
        count += pid && !buffer;
    }
    free(entries);
    return count;
}

static char *read_part(int pid, const char *part)
{
    char *path = format_string(UNJUDGED_PROC "/%d/%s", pid, part);
    struct text content = {0};

    BEST_EFFORT(file_read(path, 1 << 16, &content, NULL));
    free(path);
    return text_release(&content);
}

static bool read_columns(int pid, uint64_t columns[COLUMNS], struct proc_bsdinfo *info)
{
    char *status = read_part(pid, "stat"), *name = strchr(status, '('), *rest = strrchr(status, ')');

    if (rest) {
        snprintf(info->pbi_comm, sizeof info->pbi_comm, "%.*s", (int)(rest - name - 1), name + 1);
        info->pbi_status = rest[2] == 'T' ? SSTOP : rest[2] == 'Z' ? SZOMB : SRUN;
        rest += strlen(") S");
    }
    for (int i = PARENT; rest && i < COLUMNS; i++)
        columns[i] = strtoull(rest, &rest, 10);
    free(status);
    return rest != NULL;
}

int proc_pidinfo(int pid, int flavor, uint64_t argument, void *buffer, int size)
{
    struct proc_bsdinfo *info = buffer;
    uint64_t columns[COLUMNS];

    if (flavor != PROC_PIDTBSDINFO || size != sizeof *info || !read_columns(pid, columns, info))
        return 0;
    info->pbi_ppid = (uint32_t)columns[PARENT];
    info->pbi_pgid = (uint32_t)columns[GROUP];
    info->pbi_start_tvsec = columns[BIRTH] / 100;
    info->pbi_start_tvusec = columns[BIRTH] % 100 * 10000;
    return size;
}

static uint64_t read_number(int pid, const char *part, const char *label)
{
    char *content = read_part(pid, part), *place = strstr(content, label);
    uint64_t number = place ? strtoull(place + strlen(label), NULL, 10) : 0;

    free(content);
    return number;
}

int proc_pid_rusage(int pid, int flavor, rusage_info_t *buffer)
{
    uint64_t columns[COLUMNS];

    if (flavor != RUSAGE_INFO_V4 || !read_columns(pid, columns, &(struct proc_bsdinfo){0}))
        return -1;
    *(struct rusage_info_v4 *)buffer =
        (struct rusage_info_v4){columns[USER] * TICKS_PER_JIFFY,
                                columns[SYSTEM] * TICKS_PER_JIFFY,
                                columns[CHILD_USER] * TICKS_PER_JIFFY,
                                columns[CHILD_SYSTEM] * TICKS_PER_JIFFY,
                                read_number(pid, "status", "\nRssAnon:") * 1024,
                                read_number(pid, "io", "\nwrite_bytes:")};
    return 0;
}

/* Only for a Mach service that a profile allows by a rule of its own. */
int sandbox_check(pid_t pid, const char *operation, int type, ...)
{
    struct rlimit id;
    struct text profile = {0};
    va_list list;

    if (strcmp(operation, "mach-lookup") != 0 || type != (2 | SANDBOX_CHECK_NO_REPORT))
        return -1;
    if (prlimit(pid, SANDBOX_ID_LIMIT, NULL, &id) != 0)
        return 1;
    if (id.rlim_max == RLIM_INFINITY)
        return 0;
    va_start(list, type);

    char *rule = format_string("(allow mach-lookup (global-name \"%s\"))", va_arg(list, const char *));
    char *path = format_string(PROFILE_COPY, (unsigned long)id.rlim_max);
    bool is_allowed = file_read(path, 1 << 24, &profile, NULL) && strstr(text_string(&profile), rule);
    va_end(list);
    text_free(&profile);
    free(path);
    free(rule);
    return !is_allowed;
}
