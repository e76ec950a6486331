#pragma once

#include <stdint.h>

#define PROC_PIDTBSDINFO 3
#define RUSAGE_INFO_V4 4

/* Only the members that the product reads. */
struct proc_bsdinfo {
    uint32_t pbi_status, pbi_ppid, pbi_pgid;
    char pbi_comm[16];
    uint64_t pbi_start_tvsec, pbi_start_tvusec;
};

struct rusage_info_v4 {
    uint64_t ri_user_time, ri_system_time, ri_child_user_time, ri_child_system_time;
    uint64_t ri_phys_footprint, ri_logical_writes;
};

typedef void *rusage_info_t;

int proc_listallpids(void *buffer, int size);
int proc_pidinfo(int pid, int flavor, uint64_t argument, void *buffer, int size);
int proc_pid_rusage(int pid, int flavor, rusage_info_t *buffer);
