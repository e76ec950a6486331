#include <errno.h>
#include <fcntl.h>
#include <grp.h>
#include <inttypes.h>
#include <link.h>
#include <pwd.h>
#include <string.h>
#include <sys/auxv.h>
#include <sys/mman.h>
#include <unistd.h>

#include "launcher/guest/linux/mediator.h"
#include "launcher/sandbox/library.h"
#include "launcher/sandbox/linux/bubblewrap.h"
#include "launcher/sandbox/linux/kernel_limits.h"
#include "launcher/sandbox/linux/linux.h"
#include "launcher/sandbox/linux/mounts.h"
#include "lib/base/file.h"
#include "lib/base/memory.h"
#include "lib/base/profile.h"
#include "lib/process/landlock.h"

#define SYSTEM_GIT "/usr/bin/git"
#define CHROMIUM_FLAGS "/etc/chromium.d"

enum { PROC_FILE_LIMIT = 64 << 20, FLAGS_LIMIT = 1 << 20 };

static const char *const fixed_etc_files[] = {"hosts", "nsswitch.conf", "resolv.conf"};

static char *files_folder(void)
{
    return copy_string("/run/dsh-airlock");
}

static bool exposes_sockets(void)
{
    return !landlock_handles(ACCESS_REACH_SOCKET);
}

/* The box knows one user, whose home is the fake one. */
static void add_account_files(struct box_plan *plan)
{
    const struct passwd *user = getpwuid(getuid());
    const struct group *group = getgrgid(getgid());
    char *users = format_string("%s:x:%u:%u::%s:/bin/sh\n", user ? user->pw_name : "user", getuid(), getgid(),
                                strpbrk(plan->home, ":\n") ? "/" : plan->home);
    char *groups = format_string("%s:x:%u:\n", group ? group->gr_name : "user", getgid());

    plan_add_file(plan, "/etc/passwd", users);
    plan_add_file(plan, "/etc/group", groups);
    free(users);
    free(groups);
}

/* Debian's script sources each of these files. One copy of them all is quicker than a mount for each. */
static void add_chromium_flags(struct box_plan *plan)
{
    struct strings names = {0};
    struct text flags = {0};

    folder_list(CHROMIUM_FLAGS, &names);
    for (size_t i = 0; i < names.count; i++) {
        replace_string(&names.items[i], format_string(CHROMIUM_FLAGS "/%s", names.items[i]));
        if (strcmp(path_name(names.items[i]), "README") != 0
            && path_read(names.items[i], FLAGS_LIMIT, &flags))
            text_add(&flags, "\n");
    }
    if (names.count) {
        text_add(&flags, profile_text("linux/etc/chromium-flags"));
        plan_adopt_file(plan, CHROMIUM_FLAGS "/flags", &flags);
    }
    strings_free(&names);
}

static void add_etc_files(struct box_plan *plan)
{
    for (size_t i = 0; i < COUNT_OF(fixed_etc_files); i++) {
        char *name = format_string("linux/etc/%s", fixed_etc_files[i]);

        plan_add_file(plan, strchr(name, '/'), profile_text(name));
        free(name);
    }
    add_account_files(plan);
    add_chromium_flags(plan);
    plan_add_links(plan,
                   &(struct links){{(char *[]){"/etc/ssh/ssh_config"}, 1},
                                   {(char *[]){"/run/dsh-airlock/ssh_config"}, 1}});
}

/* The kernel executes the loader too, along with each program. */
static int show_library(struct dl_phdr_info *library, size_t size, void *owner)
{
    struct box_plan *plan = owner;
    char *loader = library->dlpi_addr == getauxval(AT_BASE) ? realpath(library->dlpi_name, NULL) : NULL;

    if (loader)
        strings_adopt(&plan->essentials, loader);
    library_show(plan, library->dlpi_name);
    return 0;
}

/* The workspace has been searched for sockets. This finds the rest, among those of our own network. */
static bool cover_sockets(struct box_plan *plan, struct error *error)
{
    struct text list = {0};
    struct cursor rest, line, columns;
    struct stat status;

    if (!exposes_sockets())
        return true;

    bool is_listed = file_read("/proc/net/unix", PROC_FILE_LIMIT, &list, error)
        || fail_within(error,
                       "cannot list this machine's Unix sockets, and this kernel needs that list to hide "
                       "them from the box, so nothing was run");
    for (rest = text_cursor(&list); cursor_take_item(&rest, '\n', &line);) {
        if (!cursor_take_until(&line, " /", &columns))
            continue;

        char *name = format_string("/%.*s", CURSOR_FORMAT(line)), *path = path_resolve(name, NULL, NULL);
        if (path && plan_access(plan, path) != BOX_HIDDEN && path_status(path, &status)
            && S_ISSOCK(status.st_mode))
            plan_set(plan, path, BOX_HIDDEN, BOX_SPECIAL);
        free(path);
        free(name);
    }
    text_free(&list);
    return is_listed;
}

/* What the plan protects in the folder, the mediator now protects by name. A bare one may hold the workspace.
 */
static void mediate(struct box_plan *plan, const char *folder)
{
    bool holds_workspace = path_is_within(plan->workspace, folder) && strcmp(plan->workspace, folder) != 0;

    for (struct box_path *entry = plan->paths; entry < plan->paths + plan->path_count; entry++) {
        if (!path_is_within(entry->path, folder)
            || (holds_workspace && path_is_within(entry->path, plan->workspace)))
            continue;
        if (entry->access == BOX_WRITE)
            entry->access = BOX_READ;
        else if (!strings_contain(&plan->git.frozen, entry->path))
            strings_add(&plan->git.frozen, entry->path);
        entry->is_pinned = false;
    }
    plan_set(plan, folder, BOX_READ, BOX_FOLDER)->is_pinned = true;
    strings_add(&plan->git.mediated, folder);
}

static void mediate_git(struct box_plan *plan, const struct git_paths *git)
{
    struct stat status;

    if (!mediator_is_possible())
        return;
    strings_add_all(&plan->git.folders, &git->folders);
    strings_add_all(&plan->git.frozen, &git->frozen);
    strings_add_all(&plan->git.settings, &git->settings);
    strings_add_all(&plan->git.trees, &git->trees);
    for (size_t i = 0; i < git->folders.count; i++)
        if (plan_access(plan, git->folders.items[i]) == BOX_WRITE
            && path_status(git->folders.items[i], &status) && S_ISDIR(status.st_mode))
            mediate(plan, git->folders.items[i]);

    char *wrapper = format_string("%s/" BOX_GIT, plan->files);
    if (plan->git.mediated.count && strings_contain(&plan->file_paths, wrapper)
        && path_status(SYSTEM_GIT, &status) && S_ISREG(status.st_mode)
        && rights_at(&plan->rights, SYSTEM_GIT, RIGHT_EXECUTE) & RIGHT_EXECUTE)
        plan->system_git = SYSTEM_GIT;
    free(wrapper);
}

static bool adapt(struct box_plan *plan, const struct git_paths *git, struct error *error)
{
    if (!rights_check(&plan->rights, error) || !cover_sockets(plan, error))
        return false;
    mediate_git(plan, git);
    return true;
}

/* Asks the kernel, since in a user namespace root may go by another number. */
static bool is_root(void)
{
    struct stat status;

    return stat("/proc/sys", &status) != 0 || status.st_uid == geteuid() || geteuid() == 0;
}

static void complete(struct box_plan *plan)
{
    plan->temp = copy_string(plan->role == BOX_CALLER ? "/run/tmp" : "/tmp");
    plan->is_superuser = is_root();
    strings_add(&plan->scratch, "/dev");
    strings_printf(&plan->essentials, "%s/" BOX_PROGRAM, plan->files);
    strings_printf(&plan->essentials, "%s/" MOVED_GIT, plan->files);
    add_etc_files(plan);
    dl_iterate_phdr(show_library, plan);
}

/* A mount or a Landlock rule is tied to a file, and only delete is judged by name. A file that replaces one
 * under a mount often gets its number, but not its time of birth. */
static void mark_rule(struct text *mark, const struct path_rule *rule)
{
    struct statx status = {0};

    if (rule->denied || rule->allowed != RIGHT_DELETE)
        statx(AT_FDCWD, rule->path, 0, STATX_INO | STATX_BTIME, &status);
    text_printf(mark, " %ju", (uintmax_t)status.stx_ino);
    if (rule->denied & ~(RIGHT_CREATE | RIGHT_DELETE))
        text_printf(mark, " %jd.%u", (intmax_t)status.stx_btime.tv_sec, status.stx_btime.tv_nsec);
}

static char *describe(const struct box_plan *plan)
{
    char *box = bubblewrap_describe(plan), *rights = rights_format(&plan->rights);
    struct text text = {0};

    text_printf(&text, "%s\n%s", box, rights);
    for (size_t i = 0; i < plan->git.mediated.count; i++) {
        text_add(&text,
                 "# The first process writes this for git, but for hooks, commondir and harmful settings: ");
        text_add_printable(&text, cursor_of(plan->git.mediated.items[i]));
        text_add(&text, "\n");
    }
    text_add(&text, profile_text("linux/system-calls.txt"));
    free(rights);
    free(box);
    return text_release(&text);
}

static bool prepare(const struct box_plan *plan, struct program_finder finder, struct strings *words,
                    struct descriptors *kept, struct error *error)
{
    char *bubblewrap = finder.find(finder.owner, "bwrap");

    if (!bubblewrap)
        return fail(error, "bubblewrap is not on PATH; install it, as with: sudo apt install bubblewrap");
    strings_adopt(words, bubblewrap);

    int filter = descriptors_add(kept, memfd_create("dsh-airlock", MFD_CLOEXEC));
    if (filter < 0)
        return fail_errno(error, "cannot make a file in memory");
    bubblewrap_render(plan, filter, words);
    return seccomp_write_filter(filter, error) && lseek(filter, 0, SEEK_SET) == 0
        && folder_make(plan->root, error);
}

static bool enter(const void *owner, struct descriptors *kept, struct error *error)
{
    const struct box_plan *plan = owner;
    struct box_plan with_terminal = *plan;

    with_terminal.terminal = ttyname(STDOUT_FILENO);
    if (!(plan->shared ? namespaces_join(plan->shared) : namespaces_make()))
        return fail_errno(error, "cannot make a namespace");
    kernel_limits_enter(plan);
    if (rights_mount(&plan->rights, error) && root_make(&with_terminal, error)
        && mounts_copy_writable(&plan->git.mediated, kept, error))
        return true;
    return errno == ENOSYS
        && fail(error,
                "the box needs Linux 5.12 or later, with the system calls openat2 and mount_setattr. If your "
                "kernel is new enough, a container's seccomp profile or a service's RestrictSUIDSGID may be "
                "blocking them");
}

static bool setting_is(const char *path, const char *value)
{
    struct text content = {0};
    bool matches =
        file_read(path, 64, &content, NULL) && cursor_equals(cursor_trim(text_cursor(&content)), value);

    text_free(&content);
    return matches;
}

static bool explain(const char *complaint, struct error *error)
{
    static const char *const signs[] = {"namespace", "uid map", "RTM_NEW", "slave"};
    bool lacks_namespaces = false;

    for (size_t i = 0; i < COUNT_OF(signs); i++)
        lacks_namespaces |= strstr(complaint, signs[i]) != NULL;
    if (!lacks_namespaces)
        return fail(error, "%s", complaint);
    if (setting_is("/proc/sys/kernel/apparmor_restrict_unprivileged_userns", "1"))
        return fail(error,
                    "AppArmor forbids user namespaces here (%s).\n"
                    "To allow them for dsh-airlock alone, run: dsh-airlock-apparmor",
                    complaint);
    return fail(error,
                "this system does not give out user namespaces (%s).\n"
                "Check the sysctls user.max_user_namespaces and kernel.unprivileged_userns_clone, or the "
                "seccomp profile of the container. Where AppArmor is the cause, run: dsh-airlock-apparmor",
                complaint);
}

static const struct backend bubblewrap_backend = {
    .name = "bubblewrap",
    .system_table = "linux/mounts.txt",
    .meter = &linux_meter,
    .files_folder = files_folder,
    .exposes_sockets = exposes_sockets,
    .mediates_git = mediator_is_possible,
    .choose_port = netns_choose_port,
    .complete = complete,
    .adapt = adapt,
    .mark_rule = mark_rule,
    .describe = describe,
    .prepare = prepare,
    .enter = enter,
    .explain = explain,
    .connect = netns_connect,
    .name_shared = shared_namespaces_name,
    .open_shared = shared_namespaces_open,
    .close_shared = shared_namespaces_close,
};

const struct backend *const backend = &bubblewrap_backend;
