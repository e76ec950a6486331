#include "launcher/dsh/own_setup.h"

#include <unistd.h>

#include "launcher/dsh/choices.h"
#include "launcher/home/bring_in.h"
#include "launcher/os/terminal.h"
#include "launcher/paths/homes.h"
#include "lib/base/file.h"
#include "lib/base/memory.h"

/* Each has a place in all three. */
struct items {
    struct strings names, sources, targets;
};

/* Dotfile managers and skill installers make links, which are followed unless a box could have made them. */
static void add_item(struct items *items, const struct boundary *boundary, const char *from, const char *to,
                     const char *name)
{
    char *named = format_string("%s/%s", from, name),
         *target = format_string("%s/%s/%s", boundary->fake_home, to, name);
    char *source = access(named, F_OK) == 0 ? boundary_resolve(boundary, named, NULL) : NULL;
    struct stat status;

    if (source && !boundary_is_private(boundary, source) && !path_status(target, &status)) {
        strings_add(&items->names, named);
        strings_add(&items->sources, source);
        strings_add(&items->targets, target);
    }
    free(source);
    free(target);
    free(named);
}

static void add_skills(struct items *items, const struct boundary *boundary, const char *home, const char *to)
{
    char *folder = format_string("%s/skills", home);
    struct strings names = {0};

    folder_list(folder, &names);
    for (size_t i = 0; i < names.count; i++)
        add_item(items, boundary, folder, to, names.items[i]);
    strings_free(&names);
    free(folder);
}

static char *home_named_by(const char *variable, const struct boundary *boundary, const char *usual)
{
    const char *named = getenv(variable);

    return named && *named ? copy_string(named) : format_string("%s/%s", boundary->user_home, usual);
}

static struct items find_items(const struct boundary *boundary)
{
    char *dsh = home_named_by("DSH_HOME", boundary, ".dsh"),
         *agents = home_named_by("DSH_AGENTS_HOME", boundary, ".agents");
    struct items items = {0};

    add_item(&items, boundary, dsh, ".dsh", "AGENTS.md");
    add_skills(&items, boundary, dsh, ".dsh/skills");
    add_skills(&items, boundary, agents, ".agents/skills");
    free(agents);
    free(dsh);
    return items;
}

static void items_free(struct items *items)
{
    strings_free(&items->names);
    strings_free(&items->sources);
    strings_free(&items->targets);
}

bool own_setup_import(const struct run_paths *paths, struct error *error)
{
    struct items items = find_items(&paths->boundary);
    bool done = true;

    if (!items.names.count)
        tell_user("you have no AGENTS.md or skill for dsh that %s lacks", paths->boundary.fake_home);
    for (size_t i = 0; done && i < items.names.count; i++) {
        const char *target = items.targets.items[i];

        done = bring_in(&paths->boundary,
                        (struct tree_copy){items.sources.items[i], target, .leaves_out_keys = true}, error);
        if (done && access(target, F_OK) == 0)
            tell_user("copied %s to %s", items.names.items[i], target);
    }
    items_free(&items);
    return done;
}

static bool user_wants(const struct run_paths *paths, const struct strings *names)
{
    static const char *const words[] = {"no", NULL};
    char *command = choices_command(&paths->places);
    struct terminal terminal;
    struct text more = {0};

    if (names->count > 1)
        text_printf(&more, ", and %zu more of your skills", names->count - 1);
    tell_user("the box cannot see %s%s. To copy them in at any time, without keys, run: %s --import",
              names->items[0], text_string(&more), command);
    text_free(&more);
    free(command);
    terminal_note(&terminal);
    return isatty(STDIN_FILENO) && isatty(STDERR_FILENO) && terminal_restore(&terminal)
        && terminal_ask("to copy them now, or press Enter to go on without", words, COUNT_OF(words));
}

bool own_setup_offer(const struct run_paths *paths, struct error *error)
{
    char *record = format_string("%s/" HOME_RECORDS "/import-offered", paths->boundary.fake_home);
    struct items items = access(record, F_OK) == 0 ? (struct items){0} : find_items(&paths->boundary);
    bool done = true;

    if (items.names.count && user_wants(paths, &items.names))
        done = own_setup_import(paths, error);
    if (items.names.count && done)
        done = file_replace(record, cursor_of(""), 0600, error);
    items_free(&items);
    free(record);
    return done;
}
