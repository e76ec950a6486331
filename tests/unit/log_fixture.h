/* A home folder of its own for each test of the log, and a log in it. */
#pragma once

#include "unit.h"

#include <ftw.h>
#include <stdio.h>
#include <string.h>
#include <unistd.h>

#include "lib/base/file.h"
#include "lib/base/memory.h"
#include "lib/log/log.h"

static struct places places;

static inline int make_home(void **state)
{
    char home[] = "/tmp/airlock-log-XXXXXX";

    return !mkdtemp(home) || setenv("HOME", home, 1) || unsetenv("XDG_STATE_HOME")
        || !places_find(&places, NULL, NULL);
}

static inline int remove_entry(const char *path, const struct stat *status, int type, struct FTW *walk)
{
    return remove(path);
}

static inline int remove_home(void **state)
{
    int result = nftw(places.home, remove_entry, 8, FTW_DEPTH | FTW_PHYS);

    places_free(&places);
    return result;
}

#define LOG_TEST(name) cmocka_unit_test_setup_teardown(name, make_home, remove_home)

/* `path` gets the first file's. */
static inline struct log *open_log(char path[256])
{
    struct log *log = log_open(&places, &(struct log_run){.rules_hash = "first"}, NULL);

    assert_non_null(log);
    snprintf(path, 256, "%s", log_path(log));
    return log;
}

static inline bool log_host(struct log *log, uint64_t id, enum verdict verdict, const char *host)
{
    return log_connect(log, &(struct log_verdict){id, verdict, host, 443, REASON_UNLISTED});
}

static inline struct text content_of(const char *path)
{
    struct text content = {0};

    assert_true(file_read(path, SIZE_MAX / 2, &content, NULL));
    return content;
}

static inline void assert_holds(const char *text, const char *part)
{
    if (!strstr(text, part))
        print_error("\"%s\" is not in:\n%s\n", part, text);
    assert_non_null(strstr(text, part));
}
