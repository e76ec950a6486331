/* A run's first scan on disk, so that another process can make the last. */
#pragma once

#include "launcher/scan/protection.h"
#include "lib/base/json.h"

enum { SAVED_SCAN_LIMIT = 1 << 30 };

/* Sets errno. */
bool saved_scan_write(int fd, const struct scan *first, const struct protection *protection);
/* For a scan that has only its scope. False if the file holds none. */
bool saved_scan_read(int fd, struct scan *first, struct protection *protection);

/* Words need not be UTF-8, so they are saved in base64. */
void saved_words_add(cJSON *record, const char *name, const struct strings *words);
void saved_words_take(const cJSON *record, const char *name, struct strings *words);
