/* What the policy keeps is harmless when it is read again. */
#include <stdlib.h>

#include "launcher/git/policy.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    struct git_place place = {"/missing/.git/config", &(struct strings){(char *[]){"/missing"}, 1}};
    struct cursor content = {(const char *)data, size};
    struct text kept = {0};

    BEST_EFFORT(git_policy_allows(cursor_of(""), content, &place, &kept, NULL));
    if (!git_policy_allows(cursor_of(""), text_cursor(&kept), &place, NULL, NULL))
        abort();
    free(git_policy_moved_remote(text_cursor(&kept), content));
    git_may_hold_credential(content);
    git_hook_is_lfs("pre-push", content);
    text_free(&kept);
    return 0;
}
