#include "lib/log/reader.h"

#include <inttypes.h>
#include <string.h>

#include "lib/base/memory.h"
#include "lib/log/chain.h"
#include "lib/log/lines.h"

struct reading {
    const struct reader_hooks *hooks;
    void *owner;
    struct record record;
    char *next_path;
    bool is_sealed;
};

bool reader_parse_line(struct record *record, struct cursor line)
{
    if (line.size && line.data[0] != '{')
        cursor_skip(&line, BYTE_ORDER_MARK);
    return record_parse(record, line);
}

bool reader_knows_format(const char *path, const struct record *record, struct error *error)
{
    return record->event != EVENT_START || record->version <= CHAIN_VERSION
        || fail(error, "%s is in version %" PRIu64 " of the log format; update dsh-airlock to read it", path,
                record->version);
}

char *reader_next_path(const char *path, const struct record *record)
{
    const char *slash = strrchr(path, '/');

    if (record->event != EVENT_STOP || !record->next.size || cursor_contains(record->next, "/"))
        return NULL;
    return format_string("%.*s%.*s", slash ? (int)(slash + 1 - path) : 0, path, CURSOR_FORMAT(record->next));
}

static bool deliver(struct reading *reading, const char *path, struct error *error)
{
    if (!reader_knows_format(path, &reading->record, error))
        return false;
    if (reading->record.event == EVENT_STOP && !reading->is_sealed) {
        reading->is_sealed = true;
        reading->next_path = reader_next_path(path, &reading->record);
    }
    reading->hooks->on_record(reading->owner, &reading->record);
    return true;
}

static bool read_lines(struct reading *reading, struct lines *lines, const char *path, struct error *error)
{
    struct cursor line;

    for (uint64_t number = 1;; number++) {
        enum line_result result;

        do
            result = lines_next(lines, &line, error);
        while (result == LINE_END && !reading->is_sealed && reading->hooks->on_pause
               && reading->hooks->on_pause(reading->owner));
        if (result != LINE_WHOLE && result != LINE_END)
            return false;
        if (reader_parse_line(&reading->record, line)) {
            if (!deliver(reading, path, error))
                return false;
        } else if (cursor_trim(line).size && (result == LINE_WHOLE || number == 1)) {
            return fail(error, "%s:%" PRIu64 ": this is not a log record, which is one line of JSON in UTF-8",
                        path, number);
        }
        if (result == LINE_END)
            return number > 1 || line.size || fail(error, "%s is empty", path);
    }
}

bool reader_read(const char *path, const struct reader_hooks *hooks, void *owner, struct error *error)
{
    struct reading reading = {hooks, owner, .next_path = copy_string(path)};
    struct strings visited = {0};
    bool done = true;

    while (done && reading.next_path && !strings_contain(&visited, reading.next_path)) {
        const char *current = reading.next_path;
        struct lines *lines = lines_open(current, error);

        strings_adopt(&visited, reading.next_path);
        reading.next_path = NULL;
        reading.is_sealed = false;
        done = lines && read_lines(&reading, lines, current, error);
        lines_close(lines);
    }
    free(reading.next_path);
    strings_free(&visited);
    record_free(&reading.record);
    return done;
}
