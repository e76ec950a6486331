/* bench-log RECORDS: writes a run of about that many records, to 500 hosts, among the user's logs. */
#include <stdio.h>

#include "lib/base/memory.h"
#include "lib/log/log.h"

enum { HOSTS = 500, RECORDS_FOR_A_SESSION = 3 };

static bool write_sessions(struct log *log, uint64_t count)
{
    static const char *const names[] = {"host", "x-api-key", "content-type", "content-length", "user-agent"};
    struct strings headers = {0};
    bool written = true;

    for (size_t i = 0; i < COUNT_OF(names); i++)
        strings_add(&headers, names[i]);
    for (uint64_t id = 1; written && id <= count; id++) {
        char host[32];
        struct log_verdict verdict = {id, VERDICT_ALLOW, host, 443, REASON_ALLOWED, ".example.com"};

        snprintf(host, sizeof host, "host-%d.example.com", (int)(id % HOSTS));
        written = log_connect(log, &verdict)
            && log_request(log, &verdict,
                           &(struct log_request){"POST", "/v1/messages", &headers, .model = "model-1"});
        log_close(log, id, 4000, 90000, 1200, NULL);
    }
    strings_free(&headers);
    return written;
}

int main(int count, char **words)
{
    struct error error = {"usage: bench-log RECORDS"};
    struct places places;
    uint64_t records;

    if (count != 2 || !cursor_to_number(cursor_of(words[1]), 10, UINT32_MAX, &records)
        || !places_find(&places, NULL, &error))
        return exit_with(&error);

    struct log *log = log_open(&places, &(struct log_run){0}, &error);
    places_free(&places);
    if (!log)
        return exit_with(&error);

    bool written = write_sessions(log, records / RECORDS_FOR_A_SESSION);
    return log_finish(log, &error) ? !written : exit_with(&error);
}
