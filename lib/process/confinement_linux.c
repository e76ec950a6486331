/* Landlock for files, and seccomp for system calls. */
#include "lib/process/confinement.h"

#include <errno.h>
#include <fcntl.h>
#include <sched.h>
#include <seccomp.h>
#include <signal.h>
#include <sys/ioctl.h>
#include <sys/prctl.h>
#include <sys/resource.h>
#include <sys/socket.h>

#include "lib/base/file.h"
#include "lib/base/profile.h"
#include "lib/process/landlock.h"

#define TABLE "confinement/linux.txt"

enum {
    READING = ACCESS_READ | ACCESS_LIST,
    WRITING = READING | ACCESS_WRITE | ACCESS_TRUNCATE | ACCESS_CREATE | ACCESS_DELETE | ACCESS_REFER,
    MOUNTS_LIMIT = 16 << 20,
};

/* Adds the words under the keywords PREFIX, PREFIX-network and so on, as far as they apply. */
static void add_words(const struct confinement *confinement, const char *prefix, struct strings *words)
{
    struct strings keywords = {0};

    strings_add(&keywords, prefix);
    if (confinement->copies_files)
        strings_printf(&keywords, "%s-copy", prefix);
    if (confinement->has_network)
        strings_printf(&keywords, "%s-network", prefix);
    if (confinement->walks_folders)
        strings_printf(&keywords, "%s-walk", prefix);
    if (confinement->watches_processes)
        strings_printf(&keywords, "%s-watch", prefix);
    if (confinement->program)
        strings_printf(&keywords, "%s-program", prefix);
#ifdef AIRLOCK_SANITIZE
    strings_printf(&keywords, "%s-sanitizer", prefix);
#endif
    for (size_t i = 0; i < keywords.count; i++)
        profile_words(TABLE, keywords.items[i], words);
    strings_free(&keywords);
}

/* Each stays open for good. On 9p, as under WSL's /mnt/c, a rule lasts only while its path is in use. */
static void grant_and_hold(struct landlock *landlock, const struct strings *paths, uint64_t access)
{
    for (size_t i = 0; i < paths->count; i++)
        landlock_grant_fd(landlock, open(paths->items[i], O_PATH | O_CLOEXEC), access);
}

/* Then a process under Landlock sees no other. */
static bool proc_hides_processes(void)
{
    struct text mounts = {0};
    bool hides = false;

    BEST_EFFORT(file_read("/proc/self/mounts", MOUNTS_LIMIT, &mounts, NULL));
    for (struct cursor rest = text_cursor(&mounts), line; cursor_take_item(&rest, '\n', &line);)
        hides |= cursor_contains(line, " /proc proc ") && cursor_contains(line, ",hidepid=");
    text_free(&mounts);
    return hides;
}

/* A kernel without Landlock leaves the process with seccomp alone. */
static bool limit_files(const struct confinement *confinement, struct error *error)
{
    struct strings system_paths = {0}, programs = {0};

    if (!landlock_handles(confinement->moves_files ? ACCESS_REFER : ACCESS_READ))
        return true;
    if (confinement->watches_processes && proc_hides_processes())
        return true;

    struct landlock landlock = landlock_begin(WRITING | ACCESS_EXECUTE, !confinement->watches_processes);
    add_words(confinement, "read", &system_paths);
    landlock_grant_all(&landlock, &system_paths, READING);
    grant_and_hold(&landlock, &confinement->readable, READING);
    grant_and_hold(&landlock, &confinement->writable, WRITING);
    if (confinement->walks_folders)
        landlock_grant(&landlock, "/", ACCESS_LIST);
    if (confinement->program)
        strings_add(&programs, confinement->program);
    add_words(confinement, "execute", &programs);
    landlock_grant_all(&landlock, &programs, ACCESS_READ | ACCESS_EXECUTE);
    strings_free(&programs);
    strings_free(&system_paths);
    return landlock_enforce(&landlock, error);
}

/* A name that this architecture or this libseccomp lacks is passed over. */
static void allow_listed_calls(scmp_filter_ctx filter, const struct confinement *confinement)
{
    struct strings names = {0};

    add_words(confinement, "call", &names);
    for (size_t i = 0; i < names.count; i++) {
        int number = seccomp_syscall_resolve_name(names.items[i]);

        if (number >= 0)
            seccomp_rule_add(filter, SCMP_ACT_ALLOW, number, 0);
    }
    strings_free(&names);
}

static void allow_clone_with(scmp_filter_ctx filter, uint64_t flag)
{
    seccomp_rule_add(filter, SCMP_ACT_ALLOW, SCMP_SYS(clone), 1, SCMP_A0(SCMP_CMP_MASKED_EQ, flag, flag));
}

static bool limit_calls(const struct confinement *confinement, struct error *error)
{
    scmp_filter_ctx filter = seccomp_init(SCMP_ACT_ERRNO(ENOSYS));

    if (!filter)
        return fail(error, "this kernel has no seccomp");
    allow_listed_calls(filter, confinement);
#ifdef AIRLOCK_SANITIZE
    allow_clone_with(filter, CLONE_UNTRACED);
#endif
    allow_clone_with(filter, CLONE_THREAD);
    seccomp_rule_add(filter, SCMP_ACT_ALLOW, SCMP_SYS(ioctl), 1, SCMP_A1(SCMP_CMP_EQ, FIONREAD));
    if (confinement->program) {
        seccomp_rule_add(
            filter, SCMP_ACT_ALLOW, SCMP_SYS(clone), 1,
            SCMP_A0(SCMP_CMP_MASKED_EQ, ~(uint64_t)(CLONE_CHILD_SETTID | CLONE_CHILD_CLEARTID), SIGCHLD));
        seccomp_rule_add(filter, SCMP_ACT_ALLOW, SCMP_SYS(prlimit64), 1, SCMP_A0(SCMP_CMP_EQ, 0));
    }
    if (confinement->has_network) {
        seccomp_rule_add(filter, SCMP_ACT_ALLOW, SCMP_SYS(socket), 1, SCMP_A0(SCMP_CMP_EQ, AF_INET));
        seccomp_rule_add(filter, SCMP_ACT_ALLOW, SCMP_SYS(socket), 1, SCMP_A0(SCMP_CMP_EQ, AF_INET6));
    }
    errno = -seccomp_load(filter);

    bool is_loaded = errno == 0 || fail_errno(error, "seccomp");
    seccomp_release(filter);
    return is_loaded;
}

/* Not dumpable also keeps the user's other processes out of our memory. */
bool confinement_enforce(const struct confinement *confinement, struct error *error)
{
    if (setrlimit(RLIMIT_CORE, &(struct rlimit){0, 0}) != 0 || prctl(PR_SET_DUMPABLE, 0, 0, 0, 0) != 0
        || prctl(PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0) != 0)
        return fail_errno(error, "cannot give up core dumps and new privileges");
    return limit_files(confinement, error) && limit_calls(confinement, error);
}
