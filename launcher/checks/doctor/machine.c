#include <errno.h>
#include <unistd.h>

#include "certs/tls.h"
#include "launcher/checks/doctor/steps.h"
#include "launcher/dsh/install.h"
#include "launcher/dsh/launch.h"
#include "launcher/dsh/migration.h"
#include "launcher/dsh/release.h"
#include "launcher/dsh/web/ui.h"
#include "launcher/home/user_files.h"
#include "launcher/sandbox/backend.h"
#include "launcher/sandbox/listener.h"
#include "lib/base/embedded.h"
#include "lib/base/file.h"
#include "lib/base/memory.h"
#include "lib/base/suggestion.h"
#include "lib/ipc/protocol.h"

#define KERNEL_SETTINGS "/proc/sys/kernel"
#define VERSION_CHECK "doctor/node-version.mjs"

static bool check_writable(const char *folder, struct error *error)
{
    return folder_make(folder, error)
        && (access(folder, W_OK | X_OK) == 0 || fail_errno(error, "cannot write in %s", folder));
}

bool check_folders(struct doctor *doctor, struct findings *findings)
{
    const struct run_paths *paths = &doctor->paths;
    struct error error;

    if (!run_paths_choose(&doctor->paths, &doctor->request->paths, &error) || !migration_run(paths, &error)
        || !user_files_update(paths, &error) || !check_writable(paths->boundary.workspace, &error)
        || !check_writable(paths->boundary.home, &error) || !check_writable(paths->places.logs, &error))
        return findings_add_error(findings, HEALTH_FAILED, &error,
                                  "make it a folder that you own and can write");
    findings_add(findings, HEALTH_GOOD, NULL, "workspace %s\nits own home %s\nfake home %s",
                 paths->boundary.workspace, paths->boundary.home, paths->boundary.fake_home);
    return true;
}

bool check_sandbox(struct doctor *doctor, struct findings *findings)
{
    struct run_request request = {.is_offline = true};
    struct run_result result;
    struct error error;

    strings_add(&request.box.command, "true");
    doctor->has_box = doctor_run_in_box(doctor, &request, &result, &error);
    if (doctor->has_box)
        findings_add(findings, HEALTH_GOOD, NULL,
                     "%s builds a box, and the box cannot reach a test file or port outside it",
                     backend->name);
    else
        findings_add_error(findings, HEALTH_FAILED, &error,
                           suggest_in("to see the profile that failed, run: ", "--check").text);
    run_result_free(&result);
    return doctor->has_box;
}

/* A Mac has no such settings, and so no finding. */
bool check_apparmor(struct doctor *doctor, struct findings *findings)
{
    struct text setting = {0};
    bool restricts = file_read(KERNEL_SETTINGS "/apparmor_restrict_unprivileged_userns", 64, &setting, NULL)
        && cursor_starts_with(text_cursor(&setting), "1");

    if (restricts && !doctor->has_box)
        findings_add(findings, HEALTH_FAILED,
                     "to allow them for dsh-airlock alone, run: dsh-airlock-apparmor",
                     "it restricts user namespaces, which the box needs");
    else if (access(KERNEL_SETTINGS, F_OK) == 0)
        findings_add(findings, HEALTH_GOOD, NULL, "%s",
                     restricts ? "it restricts user namespaces, but allows ours"
                               : "user namespaces are not restricted");
    text_free(&setting);
    return true;
}

bool check_node(struct doctor *doctor, struct findings *findings)
{
    struct run_request request = {.is_offline = true};
    struct run_result result;
    struct error error;

    doctor->node = install_find_node(&doctor->paths.boundary, &error);
    if (!doctor->node)
        return findings_add_error(findings, HEALTH_FAILED, &error, "run dsh-airlock-get-dsh");
    box_request_add_file(&request.box, VERSION_CHECK, embedded_find("launcher/dsh/plugins/node-version.mjs"));
    strings_add(&request.box.tools, doctor->node);
    strings_add(&request.box.command, doctor->node);
    strings_printf(&request.box.command, "--import=%s/" VERSION_CHECK, doctor->paths.files);
    strings_add(&request.box.command, "--print");
    strings_add(&request.box.command, "process.versions.node");

    bool works = doctor_run_in_box(doctor, &request, &result, &error);
    if (works)
        findings_add(findings, HEALTH_GOOD, NULL, "%.*s, at %s",
                     CURSOR_FORMAT(cursor_trim(text_cursor(&result.output))), doctor->node);
    else
        findings_add_error(findings, HEALTH_FAILED, &error,
                           "run dsh-airlock-get-dsh, or point DSH_AIRLOCK_NODE at Node 24 or later");
    run_result_free(&result);
    return works;
}

bool check_dsh(struct doctor *doctor, struct findings *findings)
{
    struct launch launch = {.choices = &doctor->choices,
                            .words = &(struct strings){(char *[]){"web", NULL}, 1},
                            .needs_no_model = true};
    struct run_request request = {0};
    struct install install;
    struct error error;
    bool would_start = install_find(&install, &doctor->paths.boundary, &error)
        && launch_prepare(&launch, &doctor->paths, &request, &error);

    char *caveat = would_start ? release_caveat(install.version) : NULL;

    if (caveat)
        findings_add(findings, HEALTH_WARNING,
                     "run dsh-airlock --prove, or dsh-airlock-get-dsh for the pinned release",
                     "%s. None of its settings points at DeepSeek, but %s", install.version, caveat);
    else if (would_start)
        findings_add(findings, HEALTH_GOOD, NULL, "%s, and none of its settings points at DeepSeek",
                     install.version);
    else
        findings_add_error(findings, HEALTH_FAILED, &error,
                           suggest_in("to see dsh's composed settings, run: ", "--check").text);
    box_request_free(&request.box);
    install_free(&install);
    free(caveat);
    return would_start;
}

bool check_tls(struct doctor *doctor, struct findings *findings)
{
    if (tls_library_has_tls13())
        findings_add(findings, HEALTH_GOOD, NULL, "%s, with TLS 1.3", tls_library_name());
    else
        findings_add(findings, HEALTH_WARNING,
                     "run install.sh again, which builds with a newer mbedTLS if it can get one",
                     "%s has no TLS 1.3, so a model or search host that speaks nothing else cannot be used",
                     tls_library_name());
    return true;
}

bool check_ports(struct doctor *doctor, struct findings *findings)
{
    struct error error;
    uint16_t named;

    if (!ui_read_port(&named, &error))
        return findings_add_error(findings, HEALTH_FAILED, &error, NULL);

    uint16_t port = named ? named : UI_PROXY_USUAL_PORT;
    int fd = listener_open("127.0.0.1", port);
    bool is_usable = fd >= 0 || (errno == EADDRINUSE && !named);

    fail_errno(&error, "the web UI cannot have port %u", port);
    if (is_usable)
        findings_add(findings, HEALTH_GOOD, NULL, "%u is %s", port,
                     fd >= 0 ? "free for the web UI" : "taken, so the web UI will use a free one");
    else
        findings_add_error(findings, HEALTH_FAILED, &error,
                           "stop what uses it, set DSH_PORT to another, or unset it for a free one");
    descriptor_close(&fd);
    return is_usable;
}
