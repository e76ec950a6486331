#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <mach-o/dyld.h>
#include <stdio.h>
#include <string.h>
#include <sys/resource.h>
#include <unistd.h>

#include "launcher/removal/confined/deleting.h"
#include "launcher/removal/removal.h"
#include "launcher/sandbox/backend.h"
#include "launcher/sandbox/forwards.h"
#include "launcher/sandbox/library.h"
#include "launcher/sandbox/listener.h"
#include "launcher/sandbox/macos/seatbelt.h"
#include "lib/base/embedded.h"
#include "lib/base/file.h"
#include "lib/base/memory.h"
#include "lib/base/profile.h"
#include "lib/base/random.h"
#include "lib/net/socket.h"

enum { PORT_ATTEMPTS = 16, XCRUN_CACHE_LIMIT = 4 << 20 };

/* One private folder holds files/ and tmp/. Its path is short, since a Unix socket's must fit in 104 bytes.
 */
static char *files_folder(void)
{
    char *token = random_token(), *path = format_string("/private/tmp/dsh-airlock-%.16s/files", token);

    free(token);
    return path;
}

static void set_temp_variable(struct box_plan *plan, const char *name, const char *file)
{
    char *assignment = format_string("%s=%s/%s", name, plan->temp, file);

    plan_set_variable(plan, assignment);
    free(assignment);
}

static void add_streams(struct box_plan *plan)
{
    char path[PATH_MAX];

    for (int fd = 0; fd <= STDERR_FILENO; fd++) {
        if (!plan->terminal)
            plan->terminal = ttyname(fd);
        if (!isatty(fd) && fcntl(fd, F_GETPATH, path) == 0)
            strings_add(&plan->redirections, path);
    }
}

/* The folder is first on the box's PATH. */
static void add_mktemp(struct box_plan *plan)
{
    char *path = format_string("%s/bin/mktemp", plan->files);

    plan_add_file(plan, path, profile_text("macos/mktemp.sh"));
    strings_adopt(&plan->essentials, path);
}

static void add_variables(struct box_plan *plan)
{
    /* These ignore TMPDIR: zsh's here-documents, and the caches of Apple's developer tools. */
    set_temp_variable(plan, "TMPPREFIX", "zsh");
    set_temp_variable(plan, "xcrun_db", "xcrun_db");
    set_temp_variable(plan, "CLANG_MODULE_CACHE_PATH", "clang-modules");

    /* With these, pip and Go check certificates themselves, since trustd is out of reach. */
    char *module = format_string("%s/python/sitecustomize.py", plan->files);
    plan_add_file(plan, module, embedded_find("launcher/guest/assets/sitecustomize.py"));
    plan_printf_variable(plan, "PYTHONPATH=%s/python", plan->files);
    plan_set_variable(plan, "GODEBUG=x509sslcertoverrideplatform=1");
    free(module);

    /* A daemon would outlive the run, and the next could not ask it for its locks. */
    plan_set_variable(plan, "GRADLE_OPTS=-Dorg.gradle.daemon=false");
}

static void complete(struct box_plan *plan)
{
    char *scratch = folder_of(plan->files);

    plan->temp =
        plan->role == BOX_COMMANDS ? copy_string(plan->shared->temp) : format_string("%s/tmp", scratch);
    if (plan->shared)
        plan_set(plan, plan->shared->temp, BOX_WRITE, BOX_FOLDER);
    strings_add(&plan->essentials, plan->program);
    plan_set(plan, plan->temp, BOX_WRITE, BOX_FOLDER);
    plan_set(plan, plan->files, BOX_READ, BOX_FOLDER);
    plan_set(plan, plan->program, BOX_READ, BOX_FILE);
    for (uint32_t i = 0; i < _dyld_image_count(); i++)
        library_show(plan, _dyld_get_image_name(i));
    if (plan->role != BOX_COMMANDS)
        add_streams(plan);
    add_mktemp(plan);
    add_variables(plan);
    free(scratch);
}

static char *describe(const struct box_plan *plan)
{
    struct seatbelt seatbelt;

    seatbelt_render(plan, &seatbelt);

    char *text = seatbelt_format(&seatbelt);
    seatbelt_free(&seatbelt);
    return text;
}

/* To Seatbelt "localhost" is every address of the Mac, so the port is held on both loopback addresses. */
static bool choose_port(struct box_plan *plan, int proxy_channel, struct error *error)
{
    if (!forwards_give(&plan->forwards, proxy_channel, error))
        return false;
    for (int attempt = 0; attempt < PORT_ATTEMPTS; attempt++) {
        int fd = listener_open("127.0.0.1", 0);

        if (fd < 0)
            break;
        plan->proxy_port = socket_local_port(fd);

        int twin = listener_open("::1", plan->proxy_port);
        if (twin < 0 && errno == EADDRINUSE) {
            close(fd);
            continue;
        }

        bool given = listener_give(proxy_channel, "proxy", dup(fd), plan->proxy_port, error)
            && (twin < 0 || listener_give(proxy_channel, "proxy", dup(twin), plan->proxy_port, error))
            && listener_await_receipt(proxy_channel, error);
        descriptor_close(&twin);
        close(fd);
        return given;
    }
    return fail_errno(error, "cannot find a free port for the proxy");
}

static bool write_file(const char *path, struct cursor content, struct error *error)
{
    char *folder = folder_of(path);
    bool done = folder_make(folder, error);

    done = done
        && (path_create(path, content, cursor_starts_with(content, "#!") ? S_IRWXU : S_IRUSR | S_IWUSR)
            || fail_errno(error, "cannot write %s", path));
    free(folder);
    return done;
}

/* /usr/bin/git and its like ask xcodebuild where the real program is, which takes seconds, unless this cache
 * knows. It holds paths of tools. The box gets a copy, since it could redirect the user's git through the
 * real one. */
static void copy_xcrun_cache(const char *temp)
{
    char folder[PATH_MAX];
    size_t size = confstr(_CS_DARWIN_USER_TEMP_DIR, folder, sizeof folder);

    if (!size || size > sizeof folder)
        return;

    char *cache = format_string("%s/xcrun_db", folder), *copy = format_string("%s/xcrun_db", temp);
    struct text content = {0};
    if (file_read(cache, XCRUN_CACHE_LIMIT, &content, NULL))
        path_create(copy, text_cursor(&content), S_IRUSR | S_IWUSR);
    text_free(&content);
    free(copy);
    free(cache);
}

static bool fill_scratch(const struct box_plan *plan, struct error *error)
{
    char *program = format_string("%s/" BOX_PROGRAM, plan->files);
    bool done = folder_make(plan->temp, error) && folder_make(plan->files, error)
        && (symlink(plan->program, program) == 0 || fail_errno(error, "cannot make %s", program));

    for (size_t i = 0; done && i < plan->file_paths.count; i++)
        done = write_file(plan->file_paths.items[i], text_cursor(&plan->file_contents[i]), error);
    if (done && plan->role != BOX_COMMANDS)
        copy_xcrun_cache(plan->temp);
    free(program);
    return done;
}

/* What we put there goes first, so that a box that has left nothing costs no helper. No box writes its files.
 */
static void clean_up(const struct box_plan *plan)
{
    char *scratch = folder_of(plan->files), *temp = format_string("%s/tmp", scratch);
    char *cache = format_string("%s/xcrun_db", temp);

    delete_tree(plan->files);
    path_remove(cache, 0);
    path_remove(temp, AT_REMOVEDIR);
    path_remove_tree(scratch);
    free(cache);
    free(temp);
    free(scratch);
}

static bool prepare(const struct box_plan *plan, struct program_finder finder, struct strings *words,
                    struct descriptors *kept, struct error *error)
{
    char *scratch = folder_of(plan->files);
    bool is_ours = mkdir(scratch, 0700) == 0 || fail_errno(error, "cannot make the folder %s", scratch);
    struct seatbelt seatbelt;

    free(scratch);
    if (!is_ours)
        return false;
    if (!fill_scratch(plan, error)) {
        clean_up(plan);
        return false;
    }
    seatbelt_render(plan, &seatbelt);
    strings_add(words, "/usr/bin/sandbox-exec");
    strings_add(words, "-p");
    strings_add(words, seatbelt.profile);
    for (size_t i = 0; i < seatbelt.parameters.count; i++)
        strings_printf(words, "-D%s", seatbelt.parameters.items[i]);
    seatbelt_free(&seatbelt);
    return true;
}

/* The kernel counts all that the user runs, so a fork loop could leave them unable to start a thing. */
static bool spare_processes(const void *owner, struct descriptors *kept, struct error *error)
{
    const struct box_plan *plan = owner;
    uint64_t wanted = limits_get(plan->limits, LIMIT_PROCESSES);
    struct rlimit own;

    if (wanted && getrlimit(RLIMIT_NPROC, &own) == 0 && own.rlim_cur != RLIM_INFINITY
        && wanted <= own.rlim_cur / 2) {
        own.rlim_cur = own.rlim_max = own.rlim_cur / 4 * 3;
        setrlimit(RLIMIT_NPROC, &own);
    }
    return true;
}

static bool explain(const char *complaint, struct error *error)
{
    if (strstr(complaint, "sandbox_apply"))
        return fail(error, "macOS sandboxes do not nest (%s); start dsh-airlock from an ordinary terminal",
                    complaint);
    return fail(error, "%s", complaint);
}

/* The box may dial a published port, so no other program may be listening there. */
static bool check_published(const struct box_plan *plan, int network, int proxy_channel, pid_t *helper,
                            struct error *error)
{
    for (size_t i = 0; i < plan->published.count; i++) {
        uint16_t port = plan->published.items[i];
        int fd = listener_open_published(port, error);

        if (fd < 0)
            return false;
        close(fd);
        if (listener_port_is_taken(port))
            return fail(error, "cannot publish port %u; choose another, or stop what uses it", port);
    }
    return true;
}

/* The path is short, since a Unix socket's must fit in 104 bytes. */
static void name_shared(struct shared_namespaces *shared, const char *state)
{
    char *token = random_token(), *temp = format_string("/private/tmp/dsh-airlock-%.16s", token);

    *shared = (struct shared_namespaces){temp, copy_string(temp), -1, -1, -1};
    free(token);
}

static bool open_shared(struct shared_namespaces *shared, struct error *error)
{
    if (mkdir(shared->temp, 0700) != 0)
        return fail_errno(error, "cannot make the folder %s", shared->temp);
    copy_xcrun_cache(shared->temp);
    return true;
}

static void close_shared(struct shared_namespaces *shared)
{
    if (shared->temp)
        path_remove_tree(shared->temp);
    free(shared->temp);
    free(shared->temp_source);
    *shared = (struct shared_namespaces){0};
}

static const struct backend seatbelt_backend = {
    .name = "Seatbelt",
    .system_table = "macos/paths.txt",
    .shares_loopback = true,
    .guards_missing_paths = true,
    .reports_denials = true,
    .meter = &macos_meter,
    .files_folder = files_folder,
    .choose_port = choose_port,
    .complete = complete,
    .describe = describe,
    .prepare = prepare,
    .enter = spare_processes,
    .explain = explain,
    .connect = check_published,
    .clean_up = clean_up,
    .name_shared = name_shared,
    .open_shared = open_shared,
    .close_shared = close_shared,
};

const struct backend *const backend = &seatbelt_backend;
