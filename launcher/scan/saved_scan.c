#include "launcher/scan/saved_scan.h"

#include <unistd.h>

#include "lib/base/file.h"
#include "lib/base/memory.h"

void saved_words_add(cJSON *record, const char *name, const struct strings *words)
{
    cJSON *list = cJSON_AddArrayToObject(record, name);

    for (size_t i = 0; i < words->count; i++) {
        struct text encoded = {0};

        text_add_base64(&encoded, cursor_of(words->items[i]));
        cJSON_AddItemToArray(list, cJSON_CreateString(text_string(&encoded)));
        text_free(&encoded);
    }
}

void saved_words_take(const cJSON *record, const char *name, struct strings *words)
{
    const cJSON *list = json_member(record, name), *item;

    cJSON_ArrayForEach (item, list) {
        struct text word = {0};

        text_add_from_base64(&word, cursor_of(item->valuestring));
        strings_add(words, text_string(&word));
        text_free(&word);
    }
}

static cJSON *describe_finding(const struct finding *finding)
{
    cJSON *item = cJSON_CreateObject();
    struct text content = {0};

    text_add_base64(&content, text_cursor(&finding->content));
    cJSON_AddNumberToObject(item, "kind", finding->kind);
    cJSON_AddBoolToObject(item, "is_read", finding->is_read);
    cJSON_AddStringToObject(item, "content", text_string(&content));
    saved_words_add(item, "words", &(struct strings){(char *[]){finding->path, finding->state}, 2});
    text_free(&content);
    return item;
}

static void take_findings(const cJSON *record, struct scan *first)
{
    const cJSON *item;

    cJSON_ArrayForEach (item, json_member(record, "findings")) {
        struct finding finding = {(enum finding_kind)json_count(item, "kind"),
                                  .is_read = json_flag(item, "is_read")};
        struct strings words = {0};

        saved_words_take(item, "words", &words);
        if (words.count == 2) {
            finding.path = copy_string(words.items[0]);
            finding.state = copy_string(words.items[1]);
            text_add_from_base64(&finding.content, cursor_of(json_string(item, "content")));
            scan_add(first, finding);
        }
        strings_free(&words);
    }
    scan_index(first);
}

bool saved_scan_write(int fd, const struct scan *first, const struct protection *protection)
{
    cJSON *record = cJSON_CreateObject(), *findings = cJSON_AddArrayToObject(record, "findings");

    cJSON_AddNumberToObject(record, "time", (double)first->time);
    saved_words_add(record, "frozen", &protection->git.frozen);
    saved_words_add(record, "anchors", &protection->anchors);
    saved_words_add(record, "marks", &protection->marks);
    saved_words_add(record, "placeholders", &protection->placeholders);
    for (size_t i = 0; i < first->count; i++)
        cJSON_AddItemToArray(findings, describe_finding(&first->findings[i]));

    char *text = cJSON_PrintUnformatted(record);
    cJSON_Delete(record);

    bool is_written = file_write_all(fd, cursor_of(text));
    cJSON_free(text);
    return is_written;
}

bool saved_scan_read(int fd, struct scan *first, struct protection *protection)
{
    struct text content = {0};

    lseek(fd, 0, SEEK_SET);

    cJSON *record = file_read_descriptor(fd, "", SAVED_SCAN_LIMIT, &content, NULL) && content.size
        ? json_parse(text_cursor(&content), NULL)
        : NULL;
    first->time = (time_t)json_count(record, "time");
    saved_words_take(record, "frozen", &protection->git.frozen);
    saved_words_take(record, "anchors", &protection->anchors);
    saved_words_take(record, "marks", &protection->marks);
    saved_words_take(record, "placeholders", &protection->placeholders);
    take_findings(record, first);

    bool is_read = record != NULL;
    cJSON_Delete(record);
    text_free(&content);
    return is_read;
}
