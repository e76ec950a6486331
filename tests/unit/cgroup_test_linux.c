/* Against plain folders that are laid out as systemd's cgroups are. */
#include "unit.h"

#include <unistd.h>

#include "launcher/removal/removal.h"
#include "launcher/sandbox/linux/kernel_limits.h"
#include "lib/base/file.h"
#include "lib/base/memory.h"

static void put(const char *folder, const char *name, const char *content)
{
    struct text text = {0};

    text_add(&text, content);
    assert_true(folder_put(folder, name, &text, NULL));
}

static void assert_holds(const char *folder, const char *name, const char *expected)
{
    char *path = format_string("%s/%s", folder, name);
    struct text content = {0};

    assert_true(file_read(path, 64, &content, NULL));
    assert_string_equal(text_string(&content), expected);
    text_free(&content);
    free(path);
}

static void only_a_delegated_cgroup_with_no_limits_of_its_own_is_left(void **state)
{
    char made[] = "/tmp/user@XXXXXX", *above = realpath(mkdtemp(made), NULL);
    char *own = format_string("%s/terminal.scope", above);
    char *expected = format_string("%s/dsh-airlock-%d", above, getpid());
    struct limits limits = {{[LIMIT_MEMORY] = 8000, [LIMIT_PROCESSES] = 10, [LIMIT_CPUS] = 1500}};

    put(above, "cgroup.subtree_control", "pids\n");
    assert_null(cgroup_open_beside(own, &limits));
    put(above, "cgroup.subtree_control", "cpu memory pids\n");
    put(own, "memory.max", "1000000\n");
    assert_null(cgroup_open_beside(own, &limits));

    put(own, "memory.max", "max\n");
    for (const char *const *name =
             (const char *[]){"memory.max", "pids.max", "cpu.max", "cgroup.procs", NULL};
         *name; name++)
        put(expected, *name, "");
    put(expected, "memory.events", "oom 3\noom_kill 2\noom_group_kill 0\n");

    char *group = cgroup_open_beside(own, &limits);
    assert_string_equal(group, expected);
    cgroup_join(group, 42);
    assert_holds(group, "memory.max", "9000");
    assert_holds(group, "pids.max", "2078");
    assert_holds(group, "cpu.max", "150000 100000");
    assert_holds(group, "cgroup.procs", "42");
    assert_int_equal(cgroup_count_kills(group), 2);
    path_remove_tree(above);
    free(group);
    free(expected);
    free(own);
    free(above);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(only_a_delegated_cgroup_with_no_limits_of_its_own_is_left)};

    return cmocka_run_group_tests(tests, NULL, NULL);
}
