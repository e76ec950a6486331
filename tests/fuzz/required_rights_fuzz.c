/* No command is asked for more than the rules let it ask for. The input is a syntax tree, or else the words
 * of a command, each ended by a semicolon. */
#include <stdlib.h>

#include "launcher/reader/required_rights.h"
#include "lib/base/memory.h"

static struct permission_rule rules[] = {
    {SUBJECT_PATH, "/w", {[PERMISSION_ASK] = RIGHT_DELETE | RIGHT_EXECUTE}, .is_preset = true},
    {SUBJECT_PATH, "/w/a", {[PERMISSION_ASK] = RIGHTS_ALL}},
    {SUBJECT_PATH, "/w/a/b", {[PERMISSION_DENY] = RIGHTS_ALL}},
    {SUBJECT_COMMAND, EVERY_COMMAND, {[PERMISSION_ASK] = RIGHT_NETWORK}},
};

static void check(const struct required_rights *required, const struct permission_rule *asked)
{
    for (unsigned right = RIGHT_READ; asked->kind == SUBJECT_PATH && right & RIGHTS_ALL; right <<= 1)
        if (asked->rights[PERMISSION_ALLOW] & right
            && permissions_for_path(required->permissions, asked->subject, right).permission
                != PERMISSION_ASK)
            abort();
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    const struct boundary boundary = {.user_home = "/no/home",
                                      .workspace = "/w",
                                      .fake_home = "/no/fake",
                                      .home = "/no/fake/own",
                                      .root = "/no/root"};
    struct required_rights required = {&boundary, &(struct permissions){rules, COUNT_OF(rules)},
                                       .programs = {&boundary}};
    struct cursor input = {(const char *)data, size}, word;
    struct script script = {.home = boundary.home};
    cJSON *tree = json_parse(input, NULL);
    struct strings words = {0};
    struct error error;

    while (!tree && cursor_take_item(&input, ';', &word))
        strings_adopt(&words, cursor_copy(word));
    if (tree ? script_add_tree(&script, tree, "> < <<", "/w", &error)
             : script_add_command(&script, words.items, words.count, "/w", &error))
        BEST_EFFORT(required_rights_of_script(&required, &script, "/w", &error));
    for (size_t i = 0; i < required.asked.count; i++)
        check(&required, &required.asked.rules[i]);
    required_rights_free(&required);
    script_free(&script);
    strings_free(&words);
    cJSON_Delete(tree);
    return 0;
}
