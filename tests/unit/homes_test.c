/* A Mac has no mounts, so there the homes are kept apart by the order of Seatbelt's rules alone. */
#include "unit.h"

#include <string.h>

#include "launcher/box_config/layout.h"
#include "launcher/paths/homes.h"
#include "launcher/sandbox/macos/seatbelt.h"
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

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(seatbelt_shows_a_box_its_own_home_and_the_users_files_alone),
    };

    return cmocka_run_group_tests(tests, make_paths, remove_paths);
}
