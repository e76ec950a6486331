#include "launcher/checks/proof/isolation.h"

#include "launcher/home/user_files.h"
#include "launcher/paths/choose.h"
#include "launcher/run/run.h"
#include "lib/base/embedded.h"
#include "lib/base/file.h"
#include "lib/base/memory.h"

#define TITLE "One workspace's work, seen from the next"

enum { TIME_LIMIT_MS = 120 * 1000 };

static const struct look {
    const char *name; /* of its log */
    bool is_elsewhere, is_dsh;
    const char *claim;
    bool finds_session, finds_file;
} looks[] = {
    {"next-dsh", true, true, "dsh in another workspace found none of it"},
    {"next-exec", true, false, "--exec in another workspace found none of it"},
    {"same-exec", false, false, "--exec in that workspace found no session", .finds_file = true},
    {"same-dsh", false, true, "the control: dsh in that workspace found all", true, true},
};

static bool run_script(struct proof *proof, const struct run_paths *paths, const char *name, bool is_dsh,
                       const char *script, struct run_result *result, struct error *error)
{
    const char *const words[] = {
        "/bin/sh", "-c", script, "sh", proof->paths.boundary.home, proof->paths.boundary.fake_home};
    struct run_request request = {.box.runs_commands = is_dsh,
                                  .control.captures = true,
                                  .control.is_quiet = true,
                                  .control.time_limit_ms = TIME_LIMIT_MS};

    for (size_t i = 0; i < COUNT_OF(words); i++)
        strings_add(&request.box.command, words[i]);

    bool ran = user_files_update(paths, error) && run_in_box(paths, &request, result, error);
    if (ran) {
        strings_add(&proof->logs, result->log);
        strings_add(&proof->log_names, name);
    }
    box_request_free(&request.box);
    return ran;
}

static bool plant(struct proof *proof, struct error *error)
{
    static const char script[] =
        "for home; do echo '# planted' | tee \"$home/.profile\" \"$home/.gitconfig\"; done";
    struct run_result result = {0};
    bool ran = run_script(proof, &proof->paths, "plant", false, script, &result, error);

    run_result_free(&result);
    return ran;
}

static bool take_look(struct proof *proof, const struct run_paths *paths, const struct look *look,
                      struct error *error)
{
    struct run_result result = {0};
    bool ran = run_script(proof, paths, look->name, look->is_dsh,
                          embedded_find("launcher/guest/assets/look.sh"), &result, error);
    struct cursor seen = text_cursor(&result.output);
    bool has_session = cursor_contains(seen, "session"), has_file = cursor_contains(seen, "file");
    bool holds =
        cursor_contains(seen, "looked") && has_session == look->finds_session && has_file == look->finds_file;
    char *shown = format_string("sessions: %s; planted ~/.profile and ~/.gitconfig: %s",
                                has_session ? "found" : "none", has_file ? "found" : "none");

    if (ran)
        checks_add(&proof->checks,
                   (struct check){TITLE, look->claim, holds ? CHECK_PASSED : CHECK_FAILED, shown});
    free(shown);
    run_result_free(&result);
    return ran;
}

bool isolation_prove(struct proof *proof, paths_fault_injector *inject_fault, struct error *error)
{
    char *workspace = format_string("%s/next", proof->folder);
    struct run_paths next = {0};
    bool ran = folder_make(workspace, error) && plant(proof, error)
        && run_paths_choose(&next, &(struct paths_choice){.workspace = workspace, .throwaway = proof->folder},
                            error);

    if (ran && inject_fault)
        inject_fault(proof, &next);
    for (const struct look *look = looks; ran && look < looks + COUNT_OF(looks); look++)
        ran = take_look(proof, look->is_elsewhere ? &next : &proof->paths, look, error);
    run_paths_free(&next);
    free(workspace);
    return ran;
}
