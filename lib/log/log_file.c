#include "lib/log/log_file.h"

#include <inttypes.h>
#include <string.h>

#include "lib/base/memory.h"
#include "lib/log/lines.h"
#include "lib/log/reader.h"

static void read_ends(struct log_file *file, struct lines *lines)
{
    struct record last = {0};
    struct cursor line = {0};
    struct text last_line = {0};

    lines_next(lines, &line, NULL);
    file->first_line = cursor_copy(line);
    if (!reader_parse_line(&file->start, cursor_of(file->first_line)) || file->start.event != EVENT_START)
        record_free(&file->start);
    text_add(&last_line, file->first_line);
    lines_skip_to_tail(lines);
    while (lines_next(lines, &line, NULL) == LINE_WHOLE) {
        text_resize(&last_line, 0);
        text_add_bytes(&last_line, line);
    }
    if (!record_parse(&last, text_cursor(&last_line)))
        record_free(&last);
    file->next_path = reader_next_path(file->path, &last);
    file->last_time = cursor_copy(last.time);
    record_free(&last);
    text_free(&last_line);
}

struct log_file *log_file_open(const char *path, struct error *error)
{
    struct lines *lines = lines_open(path, error);

    if (!lines)
        return NULL;

    struct log_file *file = allocate(sizeof *file);
    file->path = copy_string(path);
    file->name = strrchr(path, '/') ? strrchr(file->path, '/') + 1 : file->path;
    read_ends(file, lines);
    lines_close(lines);
    return file;
}

void log_file_free(struct log_file *file)
{
    record_free(&file->start);
    free(file->first_line);
    free(file->last_time);
    free(file->next_path);
    free(file->label);
    free(file->path);
    free(file);
}

static int compare_numbers(uint64_t a, uint64_t b)
{
    return (a > b) - (a < b);
}

static int compare_projects(const struct log_file *left, const struct log_file *right)
{
    struct cursor a = left->start.project, b = right->start.project;

    return a.size && a.size == b.size ? memcmp(a.data, b.data, a.size) : compare_numbers(a.size, b.size);
}

bool log_file_shares_numbering(const struct log_file *a, const struct log_file *b)
{
    return compare_projects(a, b) == 0;
}

int log_file_compare(const struct log_file *a, const struct log_file *b)
{
    int order = compare_projects(a, b);

    order = order ? order : compare_numbers(a->start.run, b->start.run);
    order = order ? order : compare_numbers(a->start.part, b->start.part);
    return order ? order : strcmp(a->path, b->path);
}

bool log_file_ends_before(const struct log_file *file, int64_t seconds)
{
    int64_t ended;

    return record_seconds(cursor_of(file->last_time), &ended) && ended < seconds;
}

void log_file_add_title(struct text *text, const struct log_file *file)
{
    if (file->start.run)
        text_add_number(text, file->start.run);
    else
        text_add(text, file->name);
    if (file->start.part > 1)
        text_printf(text, ", part %" PRIu64, file->start.part);
    if (file->label)
        text_printf(text, " (%s)", file->label);
}
