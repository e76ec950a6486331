/* A Mac has no mounts, so there the homes are kept apart by the order of Seatbelt's rules alone. */
#include "unit.h"

#include <string.h>

#include "launcher/box_config/layout.h"
#include "launcher/home/user_files.h"
#include "launcher/paths/homes.h"
#include "launcher/sandbox/macos/seatbelt.h"
#include "launcher/tools/home_files.h"
#include "scratch_paths.h"

/* What the last rule that has this operation and a subpath above this path says. */
static bool allows(const struct seatbelt *seatbelt, const char *operation, const char *path)
{
    struct cursor rest = cursor_of(seatbelt->profile), line, head, number;
    bool is_allowed = false;
    uint64_t index;

    while (cursor_take_item(&rest, '\n', &line))
        if (cursor_take_until(&line, "(subpath (param \"PATH_", &head) && cursor_contains(head, operation)
            && cursor_take_item(&line, '"', &number) && cursor_to_number(number, 10, SIZE_MAX, &index)
            && path_is_within(path, strchr(seatbelt->parameters.items[index + 1], '/')))
            is_allowed = cursor_starts_with(head, "(allow");
    return is_allowed;
}

static void seatbelt_shows_a_box_its_own_home_and_the_users_files_alone(void **state)
{
    static const struct {
        const char *name;
        enum box_access for_exec, for_dsh;
    } rows[] = {
        {".npmrc", BOX_READ, BOX_READ},
        {".dsh/skills/a", BOX_READ, BOX_READ},
        {".dsh/sessions/a", BOX_HIDDEN, BOX_HIDDEN},
        {".dsh/earlier-home/.profile", BOX_HIDDEN, BOX_HIDDEN},
        {"homes/other/.profile", BOX_HIDDEN, BOX_HIDDEN},
        {"homes/work/.profile", BOX_WRITE, BOX_WRITE},
        {"homes/work/.dsh/.airlock/user-files", BOX_READ, BOX_READ},
        {"homes/work/.dsh/profiles/web/cordis.yml", BOX_READ, BOX_READ},
        {"homes/work/.dsh/sessions/a", BOX_HIDDEN, BOX_WRITE},
    };
    homes_list_private(paths.boundary.fake_home, &paths.boundary.hidden);
    for (int is_dsh = 0; is_dsh <= 1; is_dsh++) {
        struct box_plan plan = {.workspace = paths.boundary.workspace,
                                .program = "/no/dsh-airlock",
                                .temp = copy_string("/no/temp")};
        struct seatbelt seatbelt;

        assert_true(
            layout_plan(&plan, &paths.boundary, &(struct box_request){.runs_commands = is_dsh}, NULL, NULL));
        plan_settle(&plan);
        seatbelt_render(&plan, &seatbelt);
        for (size_t i = 0; i < COUNT_OF(rows); i++) {
            char *path = format_string("%s/%s", paths.boundary.fake_home, rows[i].name);
            enum box_access access = is_dsh ? rows[i].for_dsh : rows[i].for_exec;

            assert_int_equal(allows(&seatbelt, "file-read*", path), access >= BOX_READ);
            assert_int_equal(allows(&seatbelt, "file-write*", path), access == BOX_WRITE);
            free(path);
        }
        seatbelt_free(&seatbelt);
        plan_free(&plan);
    }
}

/* A helper always writes the record anew. */
static bool update_takes_a_helper(const struct user_settings *settings, const char *record)
{
    struct stat before = {0}, after;

    stat(record, &before);
    assert_true(settings ? home_files_update(settings, &paths.boundary, NULL)
                         : user_files_update(&paths, NULL));
    assert_int_equal(stat(record, &after), 0);
    return before.st_ino != after.st_ino;
}

static void a_home_that_is_up_to_date_takes_no_helper(void **state)
{
    static const char tools[] = "fake/homes/work/" HOME_RECORDS "/tool-settings",
                      users[] = "fake/homes/work/" HOME_RECORDS "/user-files";
    struct user_settings settings = {0};
    struct settings_file *links = user_settings_file(&settings, "tool/versions");

    links->is_folder = true;
    text_printf(&links->content, "%s/store", paths.places.home);
    text_add(&user_settings_file(&settings, ".config/tool")->content, "x");
    assert_true(folder_make("store/1", NULL) && folder_make("store/2", NULL)
                && folder_make("fake/homes/work", NULL));
    assert_true(update_takes_a_helper(&settings, tools));
    assert_false(update_takes_a_helper(&settings, tools));

    assert_int_equal(unlink("fake/homes/work/tool/versions/1"), 0);
    assert_true(update_takes_a_helper(&settings, tools));
    assert_int_equal(rmdir("store/2") | symlink("/gone", "fake/homes/work/tool/versions/own"), 0);
    assert_true(update_takes_a_helper(&settings, tools));
    assert_int_equal(access("fake/homes/work/tool/versions/1", F_OK), 0);
    assert_int_not_equal(lstat("fake/homes/work/tool/versions/2", &(struct stat){0}), 0);
    assert_int_equal(lstat("fake/homes/work/tool/versions/own", &(struct stat){0}), 0);
    user_settings_free(&settings);

    paths.dsh_settings = format_string("%s/.dsh", paths.boundary.fake_home);
    assert_true(file_replace("fake/.config/mine", cursor_of("x"), 0600, NULL));
    assert_true(update_takes_a_helper(NULL, users));
    assert_false(update_takes_a_helper(NULL, users));
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(seatbelt_shows_a_box_its_own_home_and_the_users_files_alone),
        cmocka_unit_test(a_home_that_is_up_to_date_takes_no_helper),
    };

    return cmocka_run_group_tests(tests, make_paths, remove_paths);
}
