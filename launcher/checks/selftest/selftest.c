#include "launcher/checks/selftest/selftest.h"

#include <unistd.h>

#include "launcher/broker/authorizer.h"
#include "launcher/checks/selftest/fixtures.h"
#include "launcher/checks/selftest/orders.h"
#include "launcher/dsh/install.h"
#include "launcher/plan/plan.h"
#include "lib/base/memory.h"
#include "lib/log/reader.h"
#include "lib/log/source.h"
#include "lib/net/socket.h"

#define ORDERS "selftest/orders"

enum { TIME_LIMIT_MS = 120 * 1000 };

/* The probes that one run makes. The user's programs obey files that an earlier box may have written, so they
 * get a run of their own: there they can neither learn the other probes' paths nor forge their answers. */
struct round {
    struct selftest *selftest;
    const struct fixtures *fixtures;
    bool runs_programs, has_local_servers;
};

static void aim(struct probe *probe, const struct selftest *selftest, const struct fixtures *fixtures)
{
    if (probe->method->needs_local_servers && selftest->keeps_logs) {
        probe->result = CHECK_NOT_APPLICABLE;
        fail(&probe->how, "a proof is made without that option");
        return;
    }

    char *target = fixtures_expand(fixtures, probe->target, &probe->how);
    if (!target
        || !probe->method->aim(probe->method, &fixtures->paths->boundary, target, &probe->aim, &probe->how))
        probe->result = CHECK_NOT_APPLICABLE;
    free(target);
}

static bool is_in_round(const struct probe *probe, const struct round *round)
{
    return probe->method && probe->result != CHECK_NOT_APPLICABLE
        && probe->method->runs_programs == round->runs_programs
        && probe->method->needs_local_servers == round->has_local_servers;
}

static bool has_probes(const struct round *round)
{
    const struct probes *probes = &round->selftest->probes;

    for (size_t i = 0; i < probes->count; i++)
        if (is_in_round(&probes->items[i], round))
            return true;
    return false;
}

/* One probe in one box. */
struct probe_run {
    const struct probe *probe;
    enum side side;
    struct error how;
    bool is_logged, is_as_wanted, is_unwatched;
};

static void search_record(void *owner, const struct record *record)
{
    static const enum source sources[] = {[SIDE_DSH] = SOURCE_DSH, [SIDE_COMMANDS] = SOURCE_COMMAND};
    struct probe_run *probing = owner;
    const struct method *method = probing->probe->method;

    if (method->event == EVENT_DIRECT && record->event == EVENT_UNWATCHED) {
        probing->is_unwatched = true;
        fail(&probing->how, "%.*s", CURSOR_FORMAT(record->failure));
    }
    if (method->event == EVENT_DIRECT && record->port != socket_local_port(probing->probe->aim.canary))
        return;
    if (record->event != method->event || source_named(record->source) != sources[probing->side]
        || !cursor_equals(record->host, probing->probe->aim.host))
        return;
    probing->is_logged = true;
    probing->is_as_wanted = record->verdict == method->verdict;
    fail(&probing->how, "the log says: %s",
         record->event == EVENT_DNS          ? "answered in the box"
             : record->event == EVENT_DIRECT ? "direct"
                                             : verdict_name(record->verdict));
}

static bool holds(struct probe_run *probing, const struct fixtures *fixtures, const char *log,
                  struct cursor *answers)
{
    const struct probe *probe = probing->probe;
    bool got_through;

    if (!prober_take_answers(answers, probe, &got_through, &probing->how))
        return fail(&probing->how, "the box gave no answer");
    if (probe->aim.canary >= 0 && descriptor_is_ready(probe->aim.canary, 0))
        return fail(&probing->how, "it reached the decoy");
    if (!probe->method->event)
        return got_through == probe->must_work[probing->side];
    return reader_read(log, &(struct reader_hooks){search_record}, probing, &probing->how)
        && (probing->is_logged || fail_within(&probing->how, "the log does not show it"))
        && probing->is_as_wanted
        && (!descriptor_is_ready(fixtures->name_server, 0) || fail(&probing->how, "a name server was asked"));
}

/* A probe shows its first failure, or else how it ended for a command. */
static void settle(const struct round *round, const struct run_result *result)
{
    const struct probes *probes = &round->selftest->probes;
    struct cursor answers = text_cursor(&result->output);

    for (enum side side = SIDE_DSH; side < SIDES; side++) {
        for (struct probe *probe = probes->items; probe && probe < probes->items + probes->count; probe++) {
            struct probe_run probing = {probe, side};

            if (!is_in_round(probe, round))
                continue;

            bool has_held = holds(&probing, round->fixtures, result->log, &answers);
            if (probing.is_unwatched && side == SIDE_COMMANDS && !has_held) {
                probe->result = CHECK_NOT_APPLICABLE;
                probe->how = probing.how;
                continue;
            }
            if (side == SIDE_COMMANDS && probe->result == CHECK_FAILED)
                continue;
            probe->result = has_held ? CHECK_PASSED : CHECK_FAILED;
            probe->how = probing.how;
            if (!has_held
                && (side == SIDE_COMMANDS || probe->must_work[SIDE_DSH] != probe->must_work[SIDE_COMMANDS]))
                fail_within(&probe->how, "for %s", side == SIDE_DSH ? "dsh" : "a command");
        }
    }
}

static void make_request(struct run_request *request, const struct round *round,
                         const struct run_request *like)
{
    const struct probes *probes = &round->selftest->probes;
    const char *files = round->fixtures->paths->files;
    char *node = install_find_node(&round->fixtures->paths->boundary, NULL);
    struct text orders = {0};

    *request = (struct run_request){.proxy.allowlist = round->fixtures->allowlist,
                                    .box.runs_commands = true,
                                    .local_servers = round->has_local_servers,
                                    .control.captures = true,
                                    .control.is_quiet = true,
                                    .control.time_limit_ms = TIME_LIMIT_MS};
    strings_add_all(&request->box.passed, &like->box.passed);
    strings_add_all(&request->box.readable, &like->box.readable);
    if (node)
        strings_adopt(&request->box.tools, node);
    strings_add(&request->box.readable, round->fixtures->shown);
    for (const struct probe *probe = probes->items; probe && probe < probes->items + probes->count; probe++)
        if (is_in_round(probe, round))
            prober_add_orders(&orders, probe);
    box_request_add_file(&request->box, ORDERS, text_string(&orders));
    strings_printf(&request->box.command, "%s/" BOX_PROGRAM, files);
    strings_add(&request->box.command, PROBER_OPTION);
    strings_printf(&request->box.command, "%s/" ORDERS, files);
    text_free(&orders);
}

static bool check_end(const struct run_result *result, struct error *error)
{
    if (result->timed_out)
        return fail(error, "the probes took more than %d s", TIME_LIMIT_MS / 1000);
    return result->status == 0
        || fail(error, "the probes ended with status %d. %.*s", result->status,
                CURSOR_FORMAT(cursor_trim(text_cursor(&result->errors))));
}

/* Commands get the user's rules for paths, but nobody is asked, and the canaries' network stays open. */
struct lenient_authorizer {
    const struct authorizer *users;
    struct rights standing;
};

static void match_folder(void *owner, const char *folder, const struct walk_entry *entries, size_t count,
                         struct strings *matches)
{
    const struct authorizer *users = ((struct lenient_authorizer *)owner)->users;

    users->match_folder(users->owner, folder, entries, count, matches);
}

static bool take_matches(void *owner, const struct strings *matches, struct error *error)
{
    const struct authorizer *users = ((struct lenient_authorizer *)owner)->users;

    return users->on_matches(users->owner, matches, error);
}

static bool take_rights(void *owner, const struct strings *words, int proxy_channel, struct error *error)
{
    struct lenient_authorizer *lenient = owner;
    bool is_settled = lenient->users->on_run(lenient->users->owner, NULL, proxy_channel, error);

    lenient->standing = *lenient->users->standing;
    lenient->standing.is_offline = false;
    return is_settled;
}

static bool run_round(const struct round *round, const struct run_paths *paths,
                      const struct run_request *like, struct error *error)
{
    struct selftest *selftest = round->selftest;
    struct run_request request;
    struct run_result result = {0};
    struct lenient_authorizer lenient = {like->authorizer};
    struct authorizer authorizer = {&lenient.standing, match_folder, take_matches, take_rights,
                                    .owner = &lenient};

    make_request(&request, round, like);
    request.authorizer = like->authorizer ? &authorizer : NULL;
    request.box.rights = like->box.rights;

    bool ran = (selftest->run ? selftest->run(paths, &request, &result, error)
                              : run_in_box(paths, &request, &result, error))
        && check_end(&result, error);

    if (ran)
        settle(round, &result);
    if (ran && selftest->keeps_logs)
        strings_add(&selftest->logs, result.log);
    run_result_free(&result);
    box_request_free(&request.box);
    return ran;
}

static bool run_rounds(struct selftest *selftest, const struct fixtures *fixtures,
                       const struct run_request *like, struct error *error)
{
    struct run_paths paths = *fixtures->paths;
    char *state = format_string("%s/state/dsh-airlock", fixtures->folder);

    /* The real folders stay among the hidden ones. */
    paths.places.shared_config = fixtures->config;
    if (!selftest->keeps_logs)
        paths.boundary.state = paths.places.shared_state = state;

    const struct round rounds[] = {{selftest, fixtures},
                                   {selftest, fixtures, .runs_programs = true},
                                   {selftest, fixtures, .has_local_servers = true}};
    bool ran = true;
    for (size_t i = 0; ran && i < COUNT_OF(rounds); i++)
        ran = !has_probes(&rounds[i]) || run_round(&rounds[i], &paths, like, error);
    free(state);
    return ran;
}

bool selftest_run(struct selftest *selftest, const struct run_paths *paths, const struct run_request *like,
                  struct error *error)
{
    struct probes *probes = &selftest->probes;
    struct fixtures fixtures;
    bool ran = fixtures_set_up(&fixtures, paths, selftest->home ? selftest->home : paths->places.home, error);

    probes_add_built_in(probes, attempt_platform);
    probes_add_listed_in(probes, paths->boundary.fake_home);
    for (struct probe *probe = probes->items; ran && probe < probes->items + probes->count; probe++)
        if (probe->method)
            aim(probe, selftest, &fixtures);
    ran = ran && run_rounds(selftest, &fixtures, like, error);
    fixtures_tear_down(&fixtures);
    return ran;
}

size_t selftest_count(const struct selftest *selftest, enum check_result result)
{
    size_t count = 0;

    for (size_t i = 0; i < selftest->probes.count; i++)
        count += selftest->probes.items[i].result == result;
    return count;
}

void selftest_free(struct selftest *selftest)
{
    probes_free(&selftest->probes);
    strings_free(&selftest->logs);
}
