/* To accept a change to a profile, run this with AIRLOCK_WRITE_GOLDEN=1 and read the difference. */
#include "unit.h"

#include <string.h>

#include "launcher/sandbox/linux/bubblewrap.h"
#include "launcher/sandbox/linux/mounts.h"
#include "launcher/sandbox/macos/seatbelt.h"
#include "lib/base/file.h"
#include "lib/base/memory.h"

#define HOME "/Users/zo\xc3\xab"
#define WORK HOME "/a \"b\" (c)"

static const struct box_path sample_paths[] = {
    {WORK "/sub/.git/hooks", BOX_READ, BOX_FOLDER},
    {WORK "/.env", BOX_READ, BOX_MISSING},
    {WORK "/run/pipe", BOX_HIDDEN, BOX_SPECIAL},
    {WORK, BOX_WRITE, BOX_FOLDER},
    {HOME, BOX_HIDDEN, BOX_FOLDER},
    {HOME "/.dsh-airlock", BOX_WRITE, BOX_FOLDER},
    {HOME "/.dsh-airlock/.dsh", BOX_READ, BOX_FOLDER},
    {HOME "/.dsh-airlock/.dsh/sessions", BOX_WRITE, BOX_FOLDER},
    {"/usr", BOX_READ, BOX_FOLDER},
    {"/usr/bin/git", BOX_READ, BOX_FILE},
    {"/usr/local/var", BOX_HIDDEN, BOX_FOLDER},
    {"/tmp/data/set", BOX_READ, BOX_FILE},
};

static struct box_plan sample_plan(void)
{
    struct box_plan plan = {.workspace = WORK,
                            .files = "/run/files",
                            .program = "/usr/bin/dsh-airlock",
                            .root = "/state/root",
                            .temp = copy_string("/tmp"),
                            .is_superuser = true,
                            .terminal = "/dev/ttys003",
                            .proxy_port = 3081,
                            .local = {{11434, 5432}, 2},
                            .uninspected = {{5432}, 1},
                            .published = {{5173}, 1}};

    for (size_t i = 0; i < COUNT_OF(sample_paths); i++)
        plan_set(&plan, sample_paths[i].path, sample_paths[i].access, sample_paths[i].kind);
    plan_add_links(
        &plan, &(struct links){{(char *[]){"/bin", "/usr/bin/cc"}, 2}, {(char *[]){"usr/bin", "gcc"}, 2}});
    plan_add_file(&plan, "/run/files/gitconfig", "");
    strings_add(&plan.redirections, HOME "/answer.txt");
    plan_settle(&plan);
    return plan;
}

static void assert_golden(const char *path, char *rendered)
{
    struct text golden = {0};

    if (getenv("AIRLOCK_WRITE_GOLDEN"))
        assert_true(file_replace(path, cursor_of(rendered), 0644, NULL));
    assert_true(file_read(path, 1 << 20, &golden, NULL));
    assert_string_equal(rendered, text_string(&golden));
    text_free(&golden);
    free(rendered);
}

static void bubblewrap_profile_is_the_golden_one(void **state)
{
    struct box_plan plan = sample_plan();

    assert_golden("tests/unit/golden/bubblewrap.txt", bubblewrap_describe(&plan));
    plan_free(&plan);
}

static void seatbelt_profile_is_the_golden_one(void **state)
{
    struct box_plan plan = sample_plan();
    struct seatbelt seatbelt;

    seatbelt_render(&plan, &seatbelt);
    assert_null(strstr(seatbelt.profile, "/Users"));
    assert_null(strstr(seatbelt.profile, "11434"));
    assert_golden("tests/unit/golden/seatbelt.sb", seatbelt_format(&seatbelt));
    seatbelt_free(&seatbelt);
    plan_free(&plan);
}

/* As under --strict, with a folder that is barred and one in which nothing can be deleted. */
static struct box_plan commands_plan(void)
{
    static const struct shared_namespaces shared = {"/tmp", "/state/temp", .network = 3};
    static const struct path_rule rules[] = {
        {"/", 0},
        {HOME "/.dsh-airlock", RIGHT_READ | RIGHTS_TO_CHANGE},
        {HOME "/.dsh-airlock/.dsh", 0},
        {HOME "/.dsh-airlock/data", RIGHT_READ | RIGHT_WRITE},
        {WORK, RIGHT_READ | RIGHT_WRITE | RIGHT_CREATE},
        {WORK "/.git", RIGHT_READ | RIGHTS_TO_CHANGE},
        {WORK "/.git/hooks", RIGHT_READ},
        {"/usr", RIGHT_READ},
        {"/usr/bin/git", RIGHT_READ | RIGHT_EXECUTE},
    };
    struct box_plan plan = {.role = BOX_COMMANDS,
                            .shared = &shared,
                            .workspace = WORK,
                            .files = "/run/files",
                            .program = "/usr/bin/dsh-airlock",
                            .root = "/state/root",
                            .temp = copy_string("/tmp"),
                            .proxy_port = 3082};

    for (const struct path_rule *rule = rules; rule < rules + COUNT_OF(rules); rule++) {
        enum box_access access = rule->allowed & RIGHT_WRITE ? BOX_WRITE
            : rule->allowed                                  ? BOX_READ
                                                             : BOX_HIDDEN;
        struct box_path *entry = plan_set(&plan, rule->path, access, BOX_FOLDER);

        entry->is_barred = !rule->allowed;
        entry->is_pinned = rule->allowed == (RIGHT_READ | RIGHT_WRITE);
        rights_add(&plan.rights, rule->path, rule->allowed, RIGHTS_ALL & ~rule->allowed, NULL);
    }
    plan_add_links(
        &plan,
        &(struct links){{(char *[]){"/tmp/link", "/tmp/way/link"}, 2}, {(char *[]){"/usr", "/usr"}, 2}});
    plan_settle(&plan);
    return plan;
}

static void profiles_for_commands_are_the_golden_ones(void **state)
{
    struct box_plan plan = commands_plan();
    struct seatbelt seatbelt;

    assert_golden("tests/unit/golden/bubblewrap-commands.txt", bubblewrap_describe(&plan));
    seatbelt_render(&plan, &seatbelt);

    char *whole = seatbelt_format(&seatbelt);
    assert_golden("tests/unit/golden/seatbelt-commands.sb",
                  copy_string(strstr(whole, "; This run's paths.")));
    free(whole);
    seatbelt_free(&seatbelt);
    plan_free(&plan);
}

static char *random_path(uint64_t *seed)
{
    static const char *const names[] = {"/a", "/a b", "/ab"};
    struct text path = {0};

    for (size_t depth = 1 + choose(seed, 4); depth--;)
        text_add(&path, names[choose(seed, COUNT_OF(names))]);
    return text_release(&path);
}

/* As the kernel has it: the last mount over a path decides. */
static enum box_access mounted_access(const struct mounts *mounts, const char *path)
{
    enum box_access access = BOX_HIDDEN;

    for (const struct mount_step *step = mounts->steps; step < mounts->steps + mounts->count; step++)
        if (step->action != MOUNT_SEAL && path_is_within(path, step->path))
            access = step->action == MOUNT_WRITE ? BOX_WRITE
                : step->action == MOUNT_READ     ? BOX_READ
                                                 : BOX_HIDDEN;
    return access;
}

/* As Seatbelt has it: the last rule that matches decides. */
static bool is_allowed(const struct seatbelt *seatbelt, const char *operation, const char *path, bool allows)
{
    struct cursor rest = cursor_of(seatbelt->profile), line, rule;

    while (cursor_take_item(&rest, '\n', &line)) {
        if (!cursor_take_until(&line, "(subpath (param \"PATH_", &rule) || !cursor_contains(rule, operation))
            continue;

        const char *parameter = seatbelt->parameters.items[1 + strtoul(line.data, NULL, 10)];
        if (path_is_within(path, strchr(parameter, '=') + 1)
            && (!cursor_contains(rule, "(regex") || strstr(path, "/sh-thd-")))
            allows = cursor_starts_with(rule, "(allow");
    }
    return allows;
}

static void assert_enforced(const struct box_plan *wanted, const struct box_plan *plan, uint64_t *seed)
{
    struct mounts mounts = {0};
    struct seatbelt seatbelt;

    mounts_list(plan, &mounts);
    seatbelt_render(plan, &seatbelt);
    for (int i = 0; i < 30; i++) {
        char *path = random_path(seed);
        enum box_access access = plan_access(wanted, path);

        assert_int_equal(mounted_access(&mounts, path), access);
        assert_int_equal(is_allowed(&seatbelt, "file-read*", path, false), access >= BOX_READ);
        assert_int_equal(is_allowed(&seatbelt, "file-write*", path, false), access == BOX_WRITE);
        free(path);
    }
    seatbelt_free(&seatbelt);
    mounts_free(&mounts);
}

static void both_back_ends_grant_just_what_any_plan_says(void **state)
{
    uint64_t seed = 1;

    for (int round = 0; round < 200; round++) {
        struct box_plan wanted = {0};
        struct box_plan plan = {
            .workspace = "/w", .files = "/f", .program = "/p", .temp = copy_string("/tmp")};

        for (int i = 0; i < 12; i++) {
            char *path = random_path(&seed);
            enum box_access access = choose(&seed, 3);

            plan_set(&wanted, path, access, BOX_FOLDER);
            plan_set(&plan, path, access, BOX_FOLDER);
            free(path);
        }
        plan_settle(&plan);
        assert_enforced(&wanted, &plan, &seed);
        plan_free(&wanted);
        plan_free(&plan);
    }
}

static void add_random_rights(struct box_plan *plan, uint64_t *seed)
{
    struct strings paths = {0};

    rights_add(&plan->rights, "/", 0, RIGHTS_ALL, NULL);
    for (int i = 0; i < 10; i++)
        strings_adopt(&paths, random_path(seed));
    strings_sort(&paths);
    for (size_t i = 0; i < paths.count; i++) {
        enum box_access access = choose(seed, 3);
        unsigned most = access == BOX_WRITE ? RIGHTS_ALL
            : access == BOX_READ            ? RIGHT_READ | RIGHT_EXECUTE
                                            : 0;
        unsigned rights = most & (RIGHT_READ | RIGHT_WRITE | choose(seed, RIGHTS_ALL + 1));

        if (i && strcmp(paths.items[i], paths.items[i - 1]) == 0)
            continue;
        plan_set(plan, paths.items[i], access, BOX_FOLDER);
        rights_add(&plan->rights, paths.items[i], rights, RIGHTS_ALL & ~rights, NULL);
    }
    strings_free(&paths);
}

/* A rule that names an operation outranks those on its wildcard. */
static void seatbelt_grants_just_the_rights_that_any_plan_has(void **state)
{
    uint64_t seed = 2;

    for (int round = 0; round < 200; round++) {
        struct box_plan plan = {.temp = copy_string("/tmp")};
        struct seatbelt seatbelt;

        add_random_rights(&plan, &seed);
        plan_settle(&plan);
        seatbelt_render(&plan, &seatbelt);
        for (int i = 0; i < 20; i++) {
            char *path = random_path(&seed);
            bool writes = is_allowed(&seatbelt, "file-write*", path, false);

            assert_int_equal(is_allowed(&seatbelt, "file-read*", path, false) * RIGHT_READ
                                 | writes * RIGHT_WRITE
                                 | is_allowed(&seatbelt, "file-write-create", path, writes) * RIGHT_CREATE
                                 | is_allowed(&seatbelt, "file-write-unlink", path, writes) * RIGHT_DELETE
                                 | is_allowed(&seatbelt, "process-exec", path, true) * RIGHT_EXECUTE,
                             rights_at(&plan.rights, path, 0));

            char *here_document = format_string("%s/sh-thd-1", path);
            assert_int_equal(is_allowed(&seatbelt, "file-write-unlink", here_document, writes), writes);
            free(here_document);
            free(path);
        }
        seatbelt_free(&seatbelt);
        plan_free(&plan);
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(bubblewrap_profile_is_the_golden_one),
        cmocka_unit_test(seatbelt_profile_is_the_golden_one),
        cmocka_unit_test(profiles_for_commands_are_the_golden_ones),
        cmocka_unit_test(seatbelt_grants_just_the_rights_that_any_plan_has),
        cmocka_unit_test(both_back_ends_grant_just_what_any_plan_says),
    };

    return cmocka_run_group_tests(tests, NULL, NULL);
}
