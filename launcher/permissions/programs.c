#include "launcher/permissions/programs.h"

#include <string.h>
#include <unistd.h>

#include "lib/base/file.h"
#include "lib/base/memory.h"
#include "lib/base/profile.h"

static void add_real(const struct boundary *boundary, const char *folder, const char *name,
                     struct strings *paths)
{
    char *named = format_string("%s/%s", folder, name);
    char *path = access(named, X_OK) == 0 ? boundary_resolve(boundary, named, NULL) : NULL;

    if (path && !boundary_is_writable(boundary, path) && !strings_contain(paths, path))
        strings_add(paths, path);
    free(path);
    free(named);
}

/* The box's PATH is the user's, then the folder of dsh's Node, then the system's. */
static void list_folders(struct programs *programs)
{
    char *node = path_resolve_from(programs->boundary->root, cursor_of("node"));
    char *beside_node = folder_of(node ? node : "/");
    char *all = format_string("%s:%s:/usr/bin:/bin", getenv("PATH") ? getenv("PATH") : "", beside_node);

    for (struct cursor rest = cursor_of(all), item; cursor_take_item(&rest, ':', &item);) {
        char *folder = cursor_copy(item);

        if (folder[0] == '/')
            add_real(programs->boundary, folder, ".", &programs->folders);
        free(folder);
    }
    free(all);
    free(beside_node);
    free(node);
}

void programs_find(struct programs *programs, const char *name, struct strings *paths)
{
    if (!programs->folders.count)
        list_folders(programs);
    for (size_t i = 0; i < programs->folders.count; i++) {
        char *named = format_string("%s/%s", programs->folders.items[i], name);

        if (file_is_program(named))
            add_real(programs->boundary, programs->folders.items[i], name, paths);
        free(named);
    }
}

void programs_add_parts(struct programs *programs, struct strings *paths)
{
    for (size_t i = paths->count; i > 0; i--) {
        char *folder = folder_of(paths->items[i - 1]), *above = folder_of(folder);
        struct strings names = {0};

        if (!strings_contain(&programs->with_parts, folder)) {
            strings_add(&programs->with_parts, folder);
            profile_words("tools.txt",
                          strcmp(path_name(folder), "shims") == 0 ? "manager-part" : "strict-part", &names);
        }
        for (size_t j = 0; j < names.count; j++)
            add_real(programs->boundary, above, names.items[j], paths);
        strings_free(&names);
        free(above);
        free(folder);
    }
}

void programs_free(struct programs *programs)
{
    strings_free(&programs->folders);
    strings_free(&programs->with_parts);
}

void command_patterns_add(const char *keyword, struct strings *patterns)
{
    profile_words("permissions/commands.txt", keyword, patterns);
    for (size_t i = 0; i < patterns->count; i++)
        for (char *colon = patterns->items[i]; (colon = strchr(colon, ':'));)
            *colon = ' ';
}
