/* What the stand-in's kernel, its libSystem and its programs agree on.
 *
 * To enter a sandbox, a process connects to KERNEL_SOCKET, and these frames of lib/ipc/frame.h pass:
 *   it sends   the profile, then each parameter's name and value, each with its NUL
 *   it gets    the sandbox's id as a uint64_t, then a seccomp program; or 0, then why the profile is rejected
 * It installs the filter, and writes the number of the filter's listener as an int: sendmsg() would now wait
 * for that listener. The kernel takes a copy of the descriptor, and writes one byte. */
#pragma once

#include <sys/resource.h>

/* mac.sh makes the folder. */
#define KERNEL_SOCKET "/run/stand-in/kernel"
/* A second /proc, for libSystem to read once it has its verdict. */
#define UNJUDGED_PROC "/run/stand-in/proc"
/* One event a line, as `log stream --style ndjson` prints it. */
#define SYSTEM_LOG "/run/stand-in/log"

/* The text of each sandbox's profile, by its id, for sandbox_check(). */
#define PROFILE_COPY "/run/stand-in/profile-%lu"

/* Holds a process's sandbox id. Linux makes no use of it, children inherit it, and others can read it. */
#define SANDBOX_ID_LIMIT RLIMIT_LOCKS

/* prctl(QUESTION, const char *name, pid_t) asks about something that Linux has no call for. It fails with
 * EPERM if the sandbox denies it, and otherwise with EINVAL. */
enum question {
    QUESTION_MACH_LOOKUP = 0x5EA7BE10,
    QUESTION_MACH_REGISTER,
    QUESTION_SYSCTL_READ,
    QUESTION_PROCESS_ARGUMENTS,
};
