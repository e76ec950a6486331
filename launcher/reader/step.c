#include "launcher/reader/step.h"

#include <ctype.h>
#include <string.h>

#include "launcher/os/path.h"
#include "launcher/permissions/programs.h"
#include "lib/base/memory.h"

static const struct strings *patterns_of(enum step_kind kind)
{
    static const char *const keywords[STEP_KINDS] = {"wrapper",  "shell",    "valued", "deletes",
                                                     "edits",    "rewrites", "writes", "copies",
                                                     "harmless", "connects", "builds", "cargo"};
    static struct strings patterns[STEP_KINDS];

    if (!patterns[kind].count)
        command_patterns_add(keywords[kind], &patterns[kind]);
    return &patterns[kind];
}

const char *step_program(const struct step *step)
{
    return path_name(step->words.items[0]);
}

bool step_is_valued(const struct step *step, const char *option)
{
    char *pattern = format_string("%s %s", step_program(step), option);
    bool is_valued = strings_contain(patterns_of(STEP_VALUED), pattern);

    free(pattern);
    return is_valued;
}

struct cursor word_known_part(const char *word)
{
    struct cursor known = {word, strcspn(word, UNKNOWN)};

    while (word[strcspn(word, UNKNOWN)] && known.size && !cursor_ends_with(known, "/"))
        known.size--;
    return known;
}

static void change_folder(struct step *step, const char *name)
{
    char *folder = path_resolve_from(step->folder, word_known_part(name));

    if (folder)
        replace_string(&step->folder, folder);
}

void step_make(struct step *step, char *const *words, size_t count, const char *folder)
{
    bool takes_options = true;

    *step = (struct step){.folder = copy_string(folder)};
    for (size_t i = 0; i < count; i++)
        strings_add(&step->words, words[i]);
    for (size_t i = 1; i < count; i++) {
        const char *word = words[i];

        if (!takes_options || word[0] != '-' || !word[1]) {
            strings_add(&step->operands, word);
            continue;
        }
        takes_options = strcmp(word, "--") != 0;
        strings_add(&step->options, word);
        if (i + 1 < count && step_is_valued(step, word) && ++i && strcmp(word, "-C") == 0)
            change_folder(step, words[i]);
    }
}

void step_free(struct step *step)
{
    strings_free(&step->words);
    strings_free(&step->options);
    strings_free(&step->operands);
    free(step->folder);
}

static bool is_cluster_letter(uint8_t byte)
{
    return isalnum(byte);
}

static bool has_option(const struct step *step, struct cursor wanted)
{
    for (size_t i = 0; i < step->options.count; i++) {
        struct cursor option = cursor_of(step->options.items[i]), name;

        if (wanted.size == 2 && cursor_skip(&option, "-")) {
            name = cursor_take_while(&option, is_cluster_letter);
            if (name.size && memchr(name.data, wanted.data[1], name.size))
                return true;
        } else if (cursor_take_item(&option, '=', &name) && name.size == wanted.size
                   && memcmp(name.data, wanted.data, name.size) == 0) {
            return true;
        }
    }
    return false;
}

static bool matches(const struct step *step, const char *pattern, bool is_whole)
{
    struct cursor rest = cursor_of(pattern), word;
    size_t next = 0;

    if (!cursor_take_item(&rest, ' ', &word) || !cursor_equals(word, step_program(step)))
        return false;
    while (cursor_take_item(&rest, ' ', &word)) {
        if (!word.size || (cursor_starts_with(word, "-") && has_option(step, word)))
            continue;
        if (next == step->operands.count
            || !(cursor_equals(word, step->operands.items[next]) || (is_whole && cursor_equals(word, "_"))))
            return false;
        next++;
    }
    return !is_whole || next == step->operands.count;
}

bool step_matches(const struct step *step, const char *pattern)
{
    return matches(step, pattern, false);
}

const char *step_is(const struct step *step, enum step_kind kind)
{
    const struct strings *patterns = patterns_of(kind);

    for (size_t i = 0; i < patterns->count; i++)
        if (matches(step, patterns->items[i], kind == STEP_HARMLESS))
            return patterns->items[i];
    return NULL;
}
