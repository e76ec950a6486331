/* No file crashes the reader, the summary or a report, or gets a control code into what they print. */
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

#include "lib/log/reader.h"
#include "lib/log/summary.h"
#include "lib/log/wording.h"
#include "lib/report/report.h"

static void add_row(void *out, const struct record *record)
{
    wording_add_row(out, record);
}

static bool is_harmless(uint8_t byte)
{
    return byte >= ' ' || byte == '\n' || byte == '\t';
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    static FILE *file;
    static char path[32];
    struct report report = {0};
    struct text out = {0};

    if (!file && (file = tmpfile()))
        snprintf(path, sizeof path, "/dev/fd/%d", fileno(file));
    if (!file || pwrite(fileno(file), data, size, 0) < 0 || ftruncate(fileno(file), (off_t)size) != 0)
        abort();
    /* A seal that names a next file would lead the reader to other descriptors. */
    if (cursor_contains((struct cursor){(const char *)data, size}, "next"))
        return 0;

    BEST_EFFORT(reader_read(path, &(struct reader_hooks){add_row}, &out, NULL));
    if (series_add(&report.series, path, NULL) && report_read(&report, NULL, NULL)) {
        summary_add_tally(&out, &report.tally, path);
        report_add_text(&out, &report);
        report_add_markdown(&out, &report);
        report_add_html(&out, &report);
        report_add_json(&out, &report);
    }
    if (!cursor_is_all(text_cursor(&out), is_harmless) || !cursor_is_utf8(text_cursor(&out)))
        abort();
    report_free(&report);
    text_free(&out);
    return 0;
}
