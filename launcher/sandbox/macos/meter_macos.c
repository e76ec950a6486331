/* Processes, as libproc shows them. */
#include <libproc.h>
#include <mach/mach_time.h>
#include <signal.h>
#include <stdio.h>
#include <sys/proc.h>

#include "launcher/sandbox/macos/seatbelt.h"
#include "launcher/sandbox/meter.h"
#include "lib/base/memory.h"

/* In libSystem, though no public header declares them. The answer is 0 if the process may. */
int sandbox_check(pid_t pid, const char *operation, int type, ...);
extern const int SANDBOX_CHECK_NO_REPORT;

enum { FILTER_GLOBAL_NAME = 2, SPARE_ROOM = 1024 };

static void list(struct pids *pids)
{
    int count = proc_listallpids(NULL, 0), room = (count > 0 ? count : 0) + SPARE_ROOM;
    pid_t *all = allocate((size_t)room * sizeof *all);

    count = proc_listallpids(all, room * (int)sizeof *all);
    for (int i = 0; i < count; i++)
        pids_add(pids, all[i]);
    free(all);
}

static bool read_status(pid_t pid, struct process_sample *sample)
{
    struct proc_bsdinfo info;

    if (proc_pidinfo(pid, PROC_PIDTBSDINFO, 0, &info, sizeof info) != sizeof info)
        return false;
    *sample = (struct process_sample){pid,
                                      (pid_t)info.pbi_ppid,
                                      (pid_t)info.pbi_pgid,
                                      info.pbi_start_tvsec * 1000000 + info.pbi_start_tvusec,
                                      .is_stopped = info.pbi_status == SSTOP,
                                      .is_dead = info.pbi_status == SZOMB};
    snprintf(sample->name, sizeof sample->name, "%.*s", (int)sizeof info.pbi_comm, info.pbi_comm);
    return true;
}

/* Times are in the ticks of mach_absolute_time(), which on Apple's own chips are not nanoseconds. */
static bool read_process(pid_t pid, struct process_sample *sample)
{
    struct rusage_info_v4 use;
    mach_timebase_info_data_t tick;

    if (!read_status(pid, sample))
        return false;
    if (proc_pid_rusage(pid, RUSAGE_INFO_V4, (rusage_info_t *)&use) == 0 && mach_timebase_info(&tick) == 0) {
        sample->unseen_ms =
            (use.ri_child_user_time + use.ri_child_system_time) * tick.numer / tick.denom / 1000000;
        sample->cpu_ms =
            (use.ri_user_time + use.ri_system_time) * tick.numer / tick.denom / 1000000 + sample->unseen_ms;
        sample->memory = use.ri_phys_footprint;
        sample->written = use.ri_logical_writes;
    }
    return true;
}

static void send_signal(const struct process_sample *sample, int number)
{
    struct process_sample now;

    if (read_status(sample->pid, &now) && now.birth == sample->birth)
        kill(sample->pid, number);
}

static int ask_seatbelt(pid_t pid, const char *tag, const char *ending)
{
    char *name = format_string("%s%s", tag, ending);
    int answer = sandbox_check(pid, "mach-lookup", FILTER_GLOBAL_NAME | SANDBOX_CHECK_NO_REPORT, name);

    free(name);
    return answer;
}

/* Only this run's profiles allow one of these two names and not the other. A process that has just gone is
 * refused both, so the allowed one is asked last. */
static bool claims(const struct box_plan *plan, pid_t pid)
{
    return plan->denial_tag && ask_seatbelt(pid, plan->denial_tag, ".other") == 1
        && ask_seatbelt(pid, plan->denial_tag, SEATBELT_MEMBER) == 0;
}

static void describe(struct text *text)
{
    text_add(text, "the kernel keeps a quarter of your processes from the box; all else is only watched");
}

const struct meter macos_meter = {
    .init_depth = 1,
    .list = list,
    .read = read_process,
    .signal = send_signal,
    .claims = claims,
    .describe = describe,
};
