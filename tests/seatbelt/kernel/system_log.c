#include "tests/seatbelt/kernel/system_log.h"

#include <fcntl.h>
#include <time.h>

#include "lib/base/file.h"
#include "tests/seatbelt/kernel/process.h"
#include "tests/seatbelt/protocol.h"

static int log_file = -1;

bool system_log_open(void)
{
    log_file = open(SYSTEM_LOG, O_WRONLY | O_CREAT | O_APPEND | O_CLOEXEC, FILE_MODE_SHARED);
    return log_file >= 0;
}

static void add_timestamp(struct text *line)
{
    struct timespec now;
    struct tm parts;
    char seconds[32];

    clock_gettime(CLOCK_REALTIME, &now);
    strftime(seconds, sizeof seconds, "%F %T", gmtime_r(&now.tv_sec, &parts));
    text_printf(line, "\"%s.%06ld+0000\"", seconds, now.tv_nsec / 1000);
}

/* The real one escapes slashes, so a reader must parse the JSON rather than search it. */
static void write_line(const struct text *line)
{
    struct text escaped = {0};

    for (size_t i = 0; i < line->size; i++) {
        if (line->data[i] == '/')
            text_add(&escaped, "\\");
        text_add_bytes(&escaped, (struct cursor){line->data + i, 1});
    }
    file_write_all(log_file, text_cursor(&escaped));
    text_free(&escaped);
}

void system_log_denial(pid_t thread, const char *operation, const char *object, const char *message)
{
    struct text event = {0}, line = {0};

    text_add(&event, "Sandbox: ");
    process_add_name(thread, &event);
    text_printf(&event, "(%d) deny(1) %s%s%s", process_of(thread), operation, *object ? " " : "", object);
    if (message)
        text_printf(&event, "\n%s", message);

    text_add(&line, "{\"eventMessage\":");
    text_add_json(&line, text_cursor(&event));
    text_add(&line,
             ",\"eventType\":\"logEvent\",\"messageType\":\"Error\",\"subsystem\":\"\",\"category\":\"\""
             ",\"processID\":0,\"processImagePath\":\"/kernel\",\"senderImagePath\":"
             "\"/System/Library/Extensions/Sandbox.kext/Contents/MacOS/Sandbox\",\"timestamp\":");
    add_timestamp(&line);
    text_add(&line, "}\n");
    write_line(&line);
    text_free(&line);
    text_free(&event);
}
