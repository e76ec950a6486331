#include "launcher/dsh/release.h"

#include "lib/base/profile.h"
#include "lib/base/text.h"

void release_words(const char *keyword, struct strings *words)
{
    profile_words("dsh-releases.txt", keyword, words);
}

void release_add_words(cJSON *config, const char *keyword)
{
    struct strings words = {0};

    release_words(keyword, &words);
    cJSON_AddItemToObject(config, keyword,
                          cJSON_CreateStringArray((const char *const *)words.items, (int)words.count));
    strings_free(&words);
}

bool release_lists(const char *keyword, const char *word)
{
    struct strings words = {0};

    release_words(keyword, &words);

    bool is_listed = word && strings_contain(&words, word);
    strings_free(&words);
    return is_listed;
}

bool release_is_tested(const char *version)
{
    return release_lists("tested", version);
}

char *release_caveat(const char *version)
{
    struct strings tested = {0};
    struct text caveat = {0};

    if (release_is_tested(version))
        return NULL;
    release_words("tested", &tested);
    text_add(&caveat, "dsh-airlock is not tested on this release of dsh, only on");
    for (size_t i = 0; i < tested.count; i++)
        text_printf(&caveat, "%s %s", i ? "," : "", tested.items[i]);
    strings_free(&tested);
    return text_release(&caveat);
}
