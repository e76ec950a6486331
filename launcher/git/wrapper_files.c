#include "launcher/git/wrapper_files.h"

#include <stdlib.h>

#include "lib/base/table.h"
#include "lib/base/text.h"

/* The last line for a branch counts. */
void git_wrapper_signing_commands(struct cursor note, struct strings *commands)
{
    struct table by_branch = {0};

    for (struct cursor line, base, branch; cursor_take_item(&note, '\n', &line);) {
        if (!cursor_take_until(&line, " ", &base)
            || !(cursor_is_all(base, byte_is_hex_digit) || cursor_equals(base, "--root")))
            continue;

        struct cursor key = line;
        struct text command = {0};
        if (!cursor_take_until(&line, " ", &branch) || cursor_starts_with(branch, "-"))
            continue;
        text_add(&command, "git -C ");
        text_add_shell_word(&command, line);
        text_printf(&command, " rebase --rebase-merges --force-rebase --gpg-sign %.*s ", CURSOR_FORMAT(base));
        text_add_shell_word(&command, branch);
        free(table_put(&by_branch, key, text_release(&command)));
    }

    void **all = table_values(&by_branch);
    for (size_t i = 0; i < by_branch.count; i++)
        strings_adopt(commands, all[i]);
    strings_sort(commands);
    free(all);
    table_free(&by_branch, NULL);
}
