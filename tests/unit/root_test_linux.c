/* What happens where the machine is not as the plan found it. */
#include "unit.h"

#include <errno.h>
#include <fcntl.h>
#include <seccomp.h>
#include <string.h>
#include <sys/syscall.h>
#include <sys/wait.h>
#include <unistd.h>

#include "launcher/removal/removal.h"
#include "launcher/sandbox/backend.h"
#include "lib/base/file.h"
#include "lib/base/memory.h"

/* The plan takes a folder `work/link` for granted, which by now is a link to `secret`. */
static void assert_refused(const char *path, enum box_access access, void (*prepare)(void), const char *cause)
{
    char name[] = "/tmp/airlock-test-XXXXXX", *folder = realpath(mkdtemp(name), NULL);
    char *work = format_string("%s/work", folder), *root = format_string("%s/root", folder);
    char *link = format_string("%s/link", work), *entry = format_string("%s/%s", work, path);
    char *secret = format_string("%s/secret/inner", folder);
    struct box_plan plan = {.root = root, .files = "/f", .program = "/dev/null", .temp = copy_string("/tmp")};
    struct error error = {""};
    int ends[2];

    assert_true(folder_make(work, NULL) && folder_make(root, NULL) && folder_make(secret, NULL));
    assert_int_equal(symlink("../secret", link), 0);
    plan_set(&plan, work, BOX_WRITE, BOX_FOLDER);
    plan_set(&plan, entry, access, BOX_FOLDER);
    assert_int_equal(pipe(ends), 0);
    if (fork() == 0) {
        if (prepare)
            prepare();
        _exit(backend->enter(&plan, &(struct descriptors){0}, &error)
              || write(ends[1], &error, sizeof error) < 0);
    }
    close(ends[1]);
    wait(NULL);
    assert_int_equal(read(ends[0], &error, sizeof error), sizeof error);
    assert_non_null(strstr(error.text, cause));
    close(ends[0]);
    path_remove_tree(folder);
    plan_free(&plan);
    for (char **owned = (char *[]){folder, work, root, link, entry, secret, NULL}; *owned; owned++)
        free(*owned);
}

static void no_mount_follows_a_link(void **state)
{
    for (enum box_access access = BOX_HIDDEN; access <= BOX_WRITE; access++) {
        assert_refused("link", access, NULL, strerror(ELOOP));
        assert_refused("link/inner", access, NULL, strerror(ELOOP));
    }
}

static void forget_mount_setattr(void)
{
    scmp_filter_ctx filter = seccomp_init(SCMP_ACT_ALLOW);

    seccomp_rule_add(filter, SCMP_ACT_ERRNO(ENOSYS), SYS_mount_setattr, 0);
    seccomp_load(filter);
}

static void an_old_kernel_or_a_filter_is_named(void **state)
{
    assert_refused("link", BOX_READ, forget_mount_setattr, "Linux 5.12");
    assert_refused("link", BOX_READ, forget_mount_setattr, "seccomp");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(no_mount_follows_a_link),
        cmocka_unit_test(an_old_kernel_or_a_filter_is_named),
    };

    return cmocka_run_group_tests(tests, NULL, NULL);
}
