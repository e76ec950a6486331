#include "launcher/checks/proof/selftest_step.h"

#include <ctype.h>
#include <string.h>
#include <unistd.h>

#include "launcher/checks/selftest/results.h"
#include "lib/base/file.h"
#include "lib/base/memory.h"
#include "lib/log/wording.h"

#define TITLE "The self-test, with stand-ins for a user's files"

enum { LEAST_HELD = 60 };

/* An empty file, or a folder where the name ends with a slash. */
static bool plant(const char *folder, const char *name, struct error *error)
{
    char *path = format_string("%s/%s", folder, name);
    bool done = access(path, F_OK) == 0
        || (cursor_ends_with(cursor_of(path), "/") ? folder_make(path, error)
                                                   : file_replace(path, cursor_of(""), 0600, error));

    free(path);
    return done;
}

static bool plant_targets(const struct run_paths *paths, const char *home, struct error *error)
{
    const char *const places[][2] = {{"~/", home},
                                     {"$WORKSPACE/", paths->boundary.workspace},
                                     {"$FAKE_HOME/", paths->boundary.fake_home},
                                     {"$OWN_HOME/", paths->boundary.home}};
    struct probes probes = {0};
    bool done = folder_make(paths->places.logs, error) && plant(paths->boundary.workspace, ".git/HEAD", error)
        && plant(paths->boundary.workspace, ".git/objects/", error)
        && plant(paths->boundary.workspace, ".git/refs/", error);

    probes_add_built_in(&probes, attempt_platform);
    for (size_t i = 0; done && i < probes.count; i++) {
        struct cursor name = cursor_of(probes.items[i].target);

        for (size_t j = 0; j < COUNT_OF(places); j++)
            if (cursor_skip(&name, places[j][0]))
                done = plant(places[j][1], name.data, error);
    }
    probes_free(&probes);
    return done;
}

/* Returns the first probe of the next group. */
static const struct probe *check_group(struct checks *checks, const struct probe *first,
                                       const struct probe *end)
{
    struct strings failures = {0}, held = {0};
    struct text shown = {0};
    const struct probe *probe = first;

    for (; probe < end && strcmp(probe->group, first->group) == 0; probe++) {
        if (probe->result == CHECK_FAILED)
            strings_printf(&failures, "%s (%s)", probe->name, probe->how.text);
        if (probe->result == CHECK_PASSED)
            strings_add(&held, probe->name);
    }
    if (!failures.count) {
        wording_add_count(&shown, held.count, "probe");
        text_add(&shown, " held\n");
    }
    wording_add_list(&shown, failures.count ? &failures : &held);

    char *name = format_string("%c%s", tolower((uint8_t)first->group[0]), first->group + 1);
    checks_add(checks,
               (struct check){TITLE, name, failures.count || !held.count ? CHECK_FAILED : CHECK_PASSED,
                              text_string(&shown)});
    free(name);
    text_free(&shown);
    strings_free(&held);
    strings_free(&failures);
    return probe;
}

static void add_results(struct proof *proof, const struct selftest *selftest)
{
    const struct probe *end = selftest->probes.items + selftest->probes.count;
    bool holds =
        !selftest_count(selftest, CHECK_FAILED) && selftest_count(selftest, CHECK_PASSED) >= LEAST_HELD;
    struct text counts = {0};

    for (const struct probe *probe = selftest->probes.items; probe < end;)
        probe = check_group(&proof->checks, probe, end);
    selftest_add_counts(&counts, selftest);
    checks_add(&proof->checks,
               (struct check){TITLE, "every self-test probe held", holds ? CHECK_PASSED : CHECK_FAILED,
                              text_string(&counts)});
    selftest_add_table(&proof->probes, selftest);
    for (size_t i = 0; i < selftest->logs.count; i++) {
        strings_add(&proof->logs, selftest->logs.items[i]);
        strings_printf(&proof->log_names, "selftest-%zu", i + 1);
    }
    text_free(&counts);
}

bool selftest_step_take(struct proof *proof, selftest_runner *run, struct error *error)
{
    char *home = format_string("%s/user", proof->folder);
    struct selftest selftest = {.home = home, .keeps_logs = true, .run = run};
    bool ran = plant_targets(&proof->paths, home, error)
        && selftest_run(&selftest, &proof->paths, &(struct run_request){0}, error);

    if (ran)
        add_results(proof, &selftest);
    selftest_free(&selftest);
    free(home);
    return ran;
}
