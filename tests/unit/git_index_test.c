#include "unit.h"

#include <stdio.h>
#include <string.h>

#include "launcher/git/tracked.h"
#include "scratch_paths.h"

static void add_entry(void *listing, const struct git_index *entry)
{
    text_printf(listing, "%s %s\n", entry->is_gitlink ? "160000" : "100644", text_string(&entry->path));
}

static void output_of(const char *script, struct text *output)
{
    FILE *shell = popen(script, "r"); // NOLINT(cert-env33-c)

    assert_true(file_read_descriptor(fileno(shell), "", 1 << 24, output, NULL));
    assert_int_equal(pclose(shell), 0);
}

/* Paths of every size to past what the flags can say, which share more or less with the one before. */
static void write_entries(uint64_t *seed, size_t digits)
{
    struct text entries = {0};

    for (int i = 0; i < 200; i++)
        text_printf(&entries, "%s %0*d 0\t%0*d/%0*d\n", choose(seed, 4) ? "100644" : "160000", (int)digits, 1,
                    (int)choose(seed, 300), 0, (int)choose(seed, i % 20 ? 20 : 6000), i);
    assert_true(file_replace("entries", text_cursor(&entries), 0600, NULL));
    text_free(&entries);
}

static void we_list_what_git_lists_in_each_version(void **state)
{
    uint64_t seed = 1;

    for (int round = 0; round < 6; round++) {
        struct text ours = {0}, theirs = {0};
        struct git_checkout checkout;
        char *script = format_string("set -e; export HOME=$PWD; rm -rf r; git init -q --object-format=%s r; "
                                     "cd r; git update-index --index-info <../entries\n"
                                     "touch a; [ %d = 2 ] || git add -N a; git update-index --index-version "
                                     "%d; git ls-files -s | sed 's/ .*\t/ /'",
                                     round % 2 ? "sha256" : "sha1", 2 + round / 2, 2 + round / 2);
        char *work_tree = format_string("%s/r", paths.places.home);

        write_entries(&seed, round % 2 ? 64 : 40);
        output_of(script, &theirs);
        assert_true(git_checkout_open(&checkout, work_tree));
        assert_true(git_checkout_read_index(&checkout, "index", add_entry, &ours));
        assert_non_null(strstr(text_string(&ours), "160000"));
        assert_string_equal(text_string(&ours), text_string(&theirs));
        git_checkout_free(&checkout);
        text_free(&ours);
        text_free(&theirs);
        free(work_tree);
        free(script);
    }
}

static void an_index_past_the_limit_is_not_taken_for_empty(void **state)
{
    struct git_checkout checkout;

    assert_true(file_replace("work/.git/index", cursor_of("DIRC"), 0600, NULL));
    assert_int_equal(truncate("work/.git/index", (256 << 20) + 1), 0);
    assert_true(git_checkout_open(&checkout, paths.boundary.workspace));
    assert_false(git_checkout_read_index(&checkout, "index", add_entry, NULL));
    git_checkout_free(&checkout);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(we_list_what_git_lists_in_each_version),
        cmocka_unit_test(an_index_past_the_limit_is_not_taken_for_empty),
    };

    return cmocka_run_group_tests(tests, make_paths, remove_paths);
}
