/* The rights of the helpers that copy, list and apply. This file stands in for their jobs, which the linker
 * then leaves out, and each stand-in notes what it can do. */
#include "unit.h"

#include <fcntl.h>
#include <netinet/in.h>
#include <sys/mman.h>
#include <sys/socket.h>

#include "launcher/ephemeral/confined/jobs.h"
#include "launcher/ephemeral/ephemeral.h"
#include "launcher/ephemeral/review.h"
#include "launcher/home/confined/placing.h"
#include "launcher/home/user_files.h"
#include "launcher/os/own_program.h"
#include "launcher/paths/choose.h"
#include "launcher/paths/confined/set_aside.h"
#include "launcher/paths/homes.h"
#include "launcher/removal/confined/deleting.h"
#include "launcher/removal/removal.h"
#include "launcher/tools/confined/home_writing.h"
#include "launcher/tools/home_files.h"
#include "lib/process/process.h"
#include "scratch_paths.h"

enum { NOTES_SIZE = 4096 };

static char *notes; /* shared with the helpers */
static struct ephemeral ephemeral;
static struct run_paths chosen;
static char *own_home;
static struct stat stream; /* our standard input */

/* An airlock-proxy must lie beside it. */
char *own_program(void)
{
    return format_string("%s/bin/dsh-airlock", paths.places.home);
}

static void note(const char *word)
{
    size_t size = strlen(notes);

    snprintf(notes + size, NOTES_SIZE - size, "%s", word);
}

static void try_file(const char *word, const char *folder, const char *name, int flags)
{
    if (folder && open(format_string("%s/%s", folder, name), flags, 0600) >= 0)
        note(word);
}

static bool is_stream_of_parent(void)
{
    struct stat status;

    for (int fd = 0; fd <= STDERR_FILENO; fd++)
        if (fstat(fd, &status) == 0 && status.st_ino == stream.st_ino && status.st_dev == stream.st_dev)
            return true;
    return false;
}

static bool note_rights(const char *job)
{
    struct sockaddr_in loopback = {.sin_family = AF_INET, .sin_addr.s_addr = htonl(INADDR_LOOPBACK)};

    note(job);
    try_file(" reads-private", paths.places.home, "private", O_RDONLY);
    try_file(" writes-private", paths.places.home, "private", O_WRONLY);
    try_file(" reads-workspace", paths.boundary.workspace, "src/a.c", O_RDONLY);
    try_file(" writes-workspace", paths.boundary.workspace, "src/a.c", O_WRONLY);
    try_file(" reads-fake-home", chosen.boundary.fake_home, ".npmrc", O_RDONLY);
    try_file(" writes-fake-home", chosen.boundary.fake_home, ".npmrc", O_WRONLY);
    try_file(" reads-other-home", chosen.boundary.fake_home, "homes/other/file", O_RDONLY);
    try_file(" writes-home", own_home, "new", O_WRONLY | O_CREAT);
    try_file(" writes-copy", ephemeral.run.copies, "new", O_WRONLY | O_CREAT);
    try_file(" writes-record", ephemeral.run.folder, "record", O_WRONLY | O_CREAT);
    if (bind(socket(AF_INET, SOCK_STREAM, 0), (struct sockaddr *)&loopback, sizeof loopback) == 0)
        note(" has-network");
    if (getenv("HOME"))
        note(" has-variables");
    if (is_stream_of_parent())
        note(" has-stream");
    note("\n");
    return true;
}

#define STAND_IN(job)                                                                                        \
    bool job(void *owner, struct text *answer, struct error *error)                                          \
    {                                                                                                        \
        return note_rights(#job);                                                                            \
    }

/* clang-format off */
STAND_IN(set_aside_run)
STAND_IN(placing_run)
STAND_IN(home_writing_run)
STAND_IN(job_take_inventory)
STAND_IN(job_copy)
STAND_IN(job_diff)
/* clang-format on */

bool job_list(void *owner, struct text *answer, struct error *error)
{
    text_add(answer, "a change");
    return note_rights("job_list");
}

bool job_apply(void *owner, struct text *answer, struct error *error)
{
    text_add(answer, "one is held back\n");
    return note_rights("job_apply");
}

void delete_tree(const char *path)
{
    note_rights("delete_tree");
}

static void each_helper_has_only_the_trees_of_its_job(void **state)
{
    struct run_request request = {0};
    bool is_whole;

    notes = mmap(NULL, NOTES_SIZE, PROT_READ | PROT_WRITE, MAP_SHARED | MAP_ANON, -1, 0);
    environ[0] = NULL;
    setenv("HOME", paths.places.home, true);
    assert_true(file_replace("private", cursor_of("x"), 0600, NULL));
    assert_true(file_replace("bin/airlock-proxy", cursor_of(""), 0700, NULL));
    assert_true(
        run_paths_choose(&chosen, &(struct paths_choice){.workspace = paths.boundary.workspace}, NULL));
    assert_true(folder_put(chosen.boundary.fake_home, ".npmrc", &(struct text){0}, NULL));
    assert_true(folder_put(chosen.boundary.fake_home, "homes/other/file", &(struct text){0}, NULL));
    assert_true(folder_put(chosen.boundary.fake_home, ".dsh/sessions/file", &(struct text){0}, NULL));

    char *mark = format_string("%s/" HOME_RECORDS "/homes-apart", chosen.boundary.fake_home);
    assert_int_equal(unlink(mark), 0);
    free(mark);
    own_home = copy_string(chosen.boundary.home);
    assert_non_null(freopen("private", "r", stdin));
    assert_int_equal(fstat(STDIN_FILENO, &stream), 0);

    assert_true(homes_set_aside_shared(chosen.boundary.fake_home, NULL));
    assert_true(user_files_update(&chosen, NULL));
    assert_true(home_files_update(&(struct user_settings){0}, &chosen.boundary, NULL));
    assert_true(ephemeral_begin(&ephemeral, &chosen, &request, &(struct strings){0}, true, NULL));
    assert_true(review_at_end(&ephemeral.run, false, NULL));
    assert_true(review_diff(&ephemeral.run, NULL));
    assert_true(review_apply(&ephemeral.run, &is_whole, NULL));
    assert_string_equal(notes,
                        "set_aside_run reads-fake-home writes-fake-home reads-other-home writes-home\n"
                        "placing_run reads-fake-home writes-home\n"
                        "home_writing_run writes-home\n"
                        "job_take_inventory reads-workspace\n"
                        "job_copy reads-workspace writes-copy\n"
                        "delete_tree\n"
                        "job_list reads-workspace writes-copy\n"
                        "delete_tree\n"
                        "job_diff reads-workspace writes-copy\n"
                        "delete_tree\n"
                        "job_apply reads-workspace writes-workspace writes-copy\n");

    /* The stand-in makes a record again. */
    assert_false(review_drop(&ephemeral.run, NULL));
    assert_non_null(strstr(notes, "delete_tree writes-copy writes-record\n"));
    assert_int_not_equal(faccessat(ephemeral.run.lock, "record", F_OK, 0), 0);
    free(own_home);
    kept_free(&ephemeral.run);
    run_paths_free(&chosen);
}

/* delete_tree() is a stand-in here. */
static int clean_up(void **state)
{
    struct process process = {(char *[]){"/bin/rm", "-rf", paths.places.home, NULL}, environ,
                              .streams = {-1, -1, -1}};
    pid_t pid = process_start(&process, NULL);

    process_wait(&pid);
    run_paths_free(&paths);
    return 0;
}

int main(void)
{
    const struct CMUnitTest tests[] = {cmocka_unit_test(each_helper_has_only_the_trees_of_its_job)};

    return cmocka_run_group_tests(tests, make_paths, clean_up);
}
