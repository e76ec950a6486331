#include "lib/base/profile.h"

#include "lib/base/cursor.h"
#include "lib/base/embedded.h"
#include "lib/base/memory.h"

const char *profile_text(const char *name)
{
    char *path = format_string("profiles/%s", name);
    const char *text = embedded_find(path);

    free(path);
    if (!text)
        abort(); /* an empty table could leave a box open */
    return text;
}

void profile_words(const char *table, const char *keyword, struct strings *words)
{
    struct cursor rest = cursor_of(profile_text(table)), line, word;

    while (cursor_take_item(&rest, '\n', &line))
        if (cursor_take_item(&line, ' ', &word) && cursor_equals(word, keyword))
            while (cursor_take_item(&line, ' ', &word))
                if (word.size)
                    strings_adopt(words, cursor_copy(word));
}

void profile_paths(const char *table, const char *keyword, const char *folder, struct strings *paths)
{
    size_t first = paths->count;

    profile_words(table, keyword, paths);
    for (size_t i = first; i < paths->count; i++)
        replace_string(&paths->items[i], format_string("%s/%s", folder, paths->items[i]));
}
