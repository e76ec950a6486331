#include "unit.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "launcher/git/policy.h"
#include "lib/base/file.h"
#include "lib/base/memory.h"

static const struct git_place place = {"/work/.git/config", &(struct strings){(char *[]){"/work"}, 1}};

static bool allows(const char *before, const char *after, struct text *kept)
{
    return git_policy_allows(cursor_of(before), cursor_of(after), &place, kept, NULL);
}

/* Releases of git differ on whether a tab or CR in a value becomes a space. */
static void normalise(struct text *listing)
{
    for (size_t i = 0; i < listing->size; i++)
        listing->data[i] = listing->data[i] == '\t' || listing->data[i] == '\r' ? ' ' : listing->data[i];
}

/* False if git refuses the file. */
static bool list_by_git(const char *content, struct text *listing)
{
    char name[] = "/tmp/airlock-config-XXXXXX";
    int fd = mkstemp(name);
    char *command = format_string("git config --file %s --list --null 2>/dev/null", name);

    assert_true(file_write_all(fd, cursor_of(content)));

    FILE *git = popen(command, "r"); // NOLINT(cert-env33-c)
    assert_true(file_read_descriptor(fileno(git), "", GIT_FILE_LIMIT, listing, NULL));
    normalise(listing);

    bool is_listed = pclose(git) == 0;
    unlink(name);
    close(fd);
    free(command);
    return is_listed;
}

static void assert_git_agrees(const char *content, const struct git_config *config)
{
    struct text ours = {0}, theirs = {0};

    for (const struct git_setting *each = config->settings; each && each < config->settings + config->count;
         each++)
        text_printf(&ours, "%s%s%s%c", each->key, each->value ? "\n" : "", each->value ? each->value : "",
                    '\0');
    normalise(&ours);
    assert_true(list_by_git(content, &theirs));
    assert_int_equal(ours.size, theirs.size);
    assert_memory_equal(text_string(&ours), text_string(&theirs), ours.size);
    text_free(&ours);
    text_free(&theirs);
}

static void git_reads_what_we_read_and_what_we_write(void **state)
{
    static const char *const parts[] = {"\n",
                                        "\n",
                                        "\r\n",
                                        "\n[Core]",
                                        "\n[a \"B.c\"]",
                                        "\n[a.B]",
                                        "[a \"\\\"\\x\"]",
                                        "\nkey = ",
                                        "\nKey-2=",
                                        "\nflag",
                                        " ",
                                        "\t",
                                        "\r",
                                        "\"",
                                        "\"q ;#\"",
                                        "\\\n",
                                        "\\\r\n",
                                        "\\\\",
                                        "\\\"",
                                        "\\n",
                                        "\\t",
                                        "\\",
                                        "#",
                                        ";",
                                        "value",
                                        "=",
                                        "]",
                                        "\xc3\xa9"};
    uint64_t seed = 1;
    size_t settings = 0;

    for (size_t round = 0; round < 600; round++) {
        struct text content = {0}, written = {0};
        struct git_config config = {0};

        text_add(&content, round % 9 ? "[s]\nk=" : "\xef\xbb\xbf[s] k=");
        for (size_t count = choose(&seed, 10); count--;)
            text_add(&content, parts[choose(&seed, COUNT_OF(parts))]);
        if (git_config_parse(&config, text_cursor(&content))) {
            assert_git_agrees(text_string(&content), &config);
            for (size_t i = 0; i < config.count; i++)
                git_config_write(&written, config.settings[i].key, config.settings[i].value);
            assert_git_agrees(text_string(&written), &config);
            settings += config.count;
        } else {
            assert_false(list_by_git(text_string(&content), &written));
        }
        git_config_free(&config);
        text_free(&content);
        text_free(&written);
    }
    assert_true(settings > 300);
}

static void settings_past_the_limits_are_refused(void **state)
{
    struct text many = {0};

    text_add(&many, "[user]\n");
    for (size_t i = 0; i < 50000; i++)
        text_add(&many, "name\n");
    assert_true(allows("", text_string(&many), NULL));
    text_add(&many, "name\n");
    assert_false(allows("", text_string(&many), NULL));
    text_free(&many);
    text_printf(&many, "[branch \"%01011d\"]\nmerge\n", 0);
    assert_true(allows("", text_string(&many), NULL));
    text_printf(&many, "[branch \"%01012d\"]\nmerge\n", 0);
    assert_false(allows("", text_string(&many), NULL));
    assert_false(
        git_policy_allows(cursor_of(""), (struct cursor){"[user]\nname = \0", 15}, &place, NULL, NULL));
    text_free(&many);
}

static void what_git_writes_for_a_clone_is_allowed(void **state)
{
    assert_true(
        allows("",
               "[core]\n\tbare = false\n# a note\n\n[remote \"origin\"]\r\n\turl = me@example.test:a.git\r\n"
               "\tfetch = +refs/heads/*:refs/remotes/origin/*\n[remote \"b\"]\nurl = file:///work/b\n"
               "[Branch \"a/b\"]\n\tRemote = origin\n\tmerge = refs/heads/a/b",
               NULL));
}

static const char *const dangerous[] = {
    "[core]\n\tfsmonitor = evil\n",
    "[core] fsmonitor = evil\n",
    "[user][core]\nfsmonitor = evil\n",
    "[user] [alias]\nname = !evil\n",
    "[core]\n# note \\\nfsmonitor = evil\n",
    "[user]\nname = a\\\\\n[alias]\nname = !evil\n",
    "[user]\nname = \"a\\\r\n\"\n[core]\npager = evil\n",
    "[alias.user]\nname = !evil\n",
    "[alias]\nl = log --output=evil\n",
    "[include]\npath = /work/evil\n",
    "[core]\nworktree = /work/evil\n",
    "[remote \"a\"]\nurl = ext::evil\n",
    "[remote \"a\"]\nurl = /evil\n",
    "[remote \"a\"]\nurl = ../evil\n",
    "[remote \"a\"]\nurl = file:///evil\n",
    "[remote \"a\"]\nurl = file:///work/%2e%2e/evil\n",
    "[remote \"a\"]\nurl = ext:\":evil\"\n",
    "[remote \"a\"]\nurl = /work/\"../evil\"\n",
    "[remote \"a\"]\nuploadpack = evil\n",
    "[branch \"a\"]\nremote = ../evil\n",
    "[submodule \"a\"]\nupdate = !evil\n",
    "[filter \"lfs\"]\nclean = git-lfs clean | evil\n",
};

static void no_spelling_of_a_dangerous_setting_survives_in_any_company(void **state)
{
    uint64_t seed = 1;

    for (size_t round = 0; round < 2000; round++) {
        struct text content = {0}, kept = {0};

        for (size_t count = round < COUNT_OF(dangerous) ? 0 : 2; count--;)
            text_add(&content, dangerous[choose(&seed, COUNT_OF(dangerous))]);
        text_printf(&content, "%s[pull]\nff = only\n", dangerous[round % COUNT_OF(dangerous)]);
        assert_false(allows("", text_string(&content), &kept));
        assert_null(strstr(text_string(&kept), "evil"));
        assert_non_null(strstr(text_string(&kept), "ff = \"only\""));
        text_free(&content);
        text_free(&kept);
    }
}

static void an_old_setting_stays_under_its_own_key_or_with_its_branch(void **state)
{
    const char *before = "[alias]\n\tpager = !a \\\n b\n[branch \"a\"]\nmine = 1\n";

    assert_true(allows(before, "[branch \"b\"]\nmine = 1\n[Alias]\npager = \"!a  b\"\n", NULL));
    assert_false(allows(before, "[core]\n\tpager = !a \\\n b\n", NULL));
    assert_false(allows(before, "[branch \"a\"]\nmine = 2\n", NULL));
}

static void a_hook_is_that_of_lfs_only_if_it_does_nothing_else(void **state)
{
    static const struct {
        const char *check, *call;
        bool is_lfs;
    } rows[] = {
        {"echo >&2 \"\\nNo 'git-lfs'.\\n\"", "pre-push \"$@\"", true},
        {"printf >&2 \"\\n%s\\n\\n\" \"No git-lfs.\"", "pre-push \"$@\"", true},
        {"echo >&2 \"$(evil)\"", "pre-push \"$@\"", false},
        {"echo >&2 \"`evil`\"", "pre-push \"$@\"", false},
        {"echo >&2 \"\\\"", "pre-push \"$@\"", false},
        {"echo >&2 \"\"; evil \"\"", "pre-push \"$@\"", false},
        {"echo >&2 \"\"", "pre-push \"$@\"\nevil", false},
        {"echo >&2 \"\"", "prune \"$@\"", false},
    };

    for (size_t i = 0; i < COUNT_OF(rows); i++) {
        char *hook =
            format_string("#!/bin/sh\ncommand -v git-lfs >/dev/null 2>&1 || { %s; exit 2; }\ngit lfs %s\n",
                          rows[i].check, rows[i].call);

        assert_int_equal(git_hook_is_lfs("pre-push", cursor_of(hook)), rows[i].is_lfs);
        free(hook);
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(git_reads_what_we_read_and_what_we_write),
        cmocka_unit_test(settings_past_the_limits_are_refused),
        cmocka_unit_test(what_git_writes_for_a_clone_is_allowed),
        cmocka_unit_test(no_spelling_of_a_dangerous_setting_survives_in_any_company),
        cmocka_unit_test(an_old_setting_stays_under_its_own_key_or_with_its_branch),
        cmocka_unit_test(a_hook_is_that_of_lfs_only_if_it_does_nothing_else),
    };

    return cmocka_run_group_tests(tests, NULL, NULL);
}
