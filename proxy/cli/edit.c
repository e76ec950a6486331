/* allow, deny, trap and remove, which differ only in their action. */
#include <string.h>
#include <unistd.h>

#include "lib/base/file.h"
#include "lib/base/yaml.h"
#include "lib/policy/host_list.h"
#include "lib/policy/npm.h"
#include "proxy/cli/allowlist.h"

static bool add_npm(struct edit *edit, const struct places *places, struct error *error)
{
    struct edit_options others = edit->options;
    struct strings urls = {0};
    bool added = npm_registries(places->home, &urls, error);

    edit->options.is_read_only = edit->action == EDIT_ALLOW;
    for (size_t i = 0; added && i < urls.count; i++)
        added =
            edit_add_pasted(edit, cursor_of(urls.items[i]), error) || fail_within(error, "npm's registry");
    edit->options = others;
    strings_free(&urls);
    return added;
}

static bool add(struct edit *edit, struct cursor pasted, const struct places *places, struct error *error)
{
    return cursor_equals_any_case(pasted, "npm") ? add_npm(edit, places, error)
                                                 : edit_add_pasted(edit, pasted, error);
}

struct listing {
    struct edit *edit;
    const struct places *places;
};

static bool add_listed(void *owner, struct cursor entry, struct error *error)
{
    const struct listing *listing = owner;

    return add(listing->edit, entry, listing->places, error);
}

static bool add_list(struct edit *edit, const char *path, const struct places *places, struct error *error)
{
    struct text content = {0};
    bool added = strcmp(path, "-") == 0
        ? file_read_descriptor(STDIN_FILENO, "standard input", YAML_SIZE_LIMIT, &content, error)
        : file_read(path, YAML_SIZE_LIMIT, &content, error);

    added = added
        && host_list_read(path, text_cursor(&content), add_listed, &(struct listing){edit, places}, error);
    text_free(&content);
    return added && (edit->count || fail(error, "%s names no host; write one on each line", path));
}

static int run(enum edit_action action, const struct arguments *arguments, const struct places *places)
{
    const char *list = arguments_get(arguments, "--from");
    struct edit edit = {action,
                        {.is_private = arguments_get(arguments, "--private"),
                         .is_read_only = arguments_get(arguments, "--read-only"),
                         .key = arguments_get(arguments, "--key")},
                        {places->project, arguments_get(arguments, "--allowlist")}};
    struct error error;
    bool done = list || arguments->operands.count
        || fail(&error, "name a host, a URL or a preset, or use --from FILE");

    for (size_t i = 0; done && i < arguments->operands.count; i++)
        done = add(&edit, cursor_of(arguments->operands.items[i]), places, &error);
    done = done && (!list || add_list(&edit, list, places, &error))
        && allowlist_edit(&edit, allowlist_source(arguments, places).path, &error);
    edit_free(&edit);
    return done ? EXIT_HOLDS : exit_with(&error);
}

static int run_allow(const struct arguments *arguments, const struct places *places)
{
    return run(EDIT_ALLOW, arguments, places);
}

static int run_deny(const struct arguments *arguments, const struct places *places)
{
    return run(EDIT_DENY, arguments, places);
}

static int run_trap(const struct arguments *arguments, const struct places *places)
{
    return run(EDIT_TRAP, arguments, places);
}

static int run_remove(const struct arguments *arguments, const struct places *places)
{
    return run(EDIT_REMOVE, arguments, places);
}

/* The other commands take the tail of this table. */
enum { ALLOW_ONLY_OPTIONS = 3 };
static const struct option_spec options[] = {
    {"--private", NULL, "the name may resolve to a private address"},
    {"--key", "NAME", "put this stored key into its requests"},
    {"--read-only", NULL, "allow only GET and HEAD"},
    {"--from", "FILE", "read a list of hosts, or a hosts file; - for standard input"},
    OPTION_ALLOWLIST,
    OPTION_PROJECT,
    {0},
};

const struct command allow_command = {
    "allow", "RULE...", 0, SIZE_MAX, "Allow hosts, URLs' hosts, presets or npm", options, run_allow};
const struct command deny_command = {
    "deny",  "RULE...", 0, SIZE_MAX, "Refuse hosts, whatever allows them", &options[ALLOW_ONLY_OPTIONS],
    run_deny};
const struct command trap_command = {
    "trap",
    "RULE...",
    0,
    SIZE_MAX,
    "Answer requests to these hosts locally, and log what they tried to send",
    &options[ALLOW_ONLY_OPTIONS],
    run_trap};
const struct command remove_command = {"remove",
                                       "RULE...",
                                       0,
                                       SIZE_MAX,
                                       "Take rules or presets out of the allowlist",
                                       &options[ALLOW_ONLY_OPTIONS],
                                       run_remove};
