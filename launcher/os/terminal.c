#include "launcher/os/terminal.h"

#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/stat.h>
#include <unistd.h>

#include "lib/base/clock.h"
#include "lib/base/file.h"
#include "lib/base/random.h"
#include "lib/process/process.h"

enum { ATTEMPT_LIMIT = 3, LOWEST_NUMBER = 1000, NUMBER_COUNT = 9000, REPLY_WAIT_MS = 500 };

static const char reset[] = "\030\033\\"                          /* end an open control string */
                            "\0337\033[?69l\033[r\0338"           /* no margins; the cursor stays */
                            "\033[0m\017\033(B"                   /* the usual colours and letters */
                            "\033[4l\033[?7h\033[?25h\033[?2026l" /* overwrite, wrap, show the cursor, draw */
                            "\033[?1000;1002;1003;1004l";         /* report no mouse or focus */
static const char main_screen[] = "\033[?47l";

static bool is_pipe(int fd)
{
    struct stat status;

    return fstat(fd, &status) != 0 || S_ISFIFO(status.st_mode) || S_ISSOCK(status.st_mode);
}

void terminal_note(struct terminal *terminal)
{
    terminal->fd = isatty(STDIN_FILENO) ? STDIN_FILENO : STDERR_FILENO;
    terminal->exists = isatty(STDERR_FILENO) && tcgetattr(terminal->fd, &terminal->settings) == 0;
}

static bool restore(const struct terminal *terminal)
{
    int fd = terminal->fd;

    if (!terminal->exists || tcgetpgrp(fd) != getpgrp())
        return false;
    fcntl(fd, F_SETFL, fcntl(fd, F_GETFL) & ~O_NONBLOCK);
    tcflow(fd, TCOON);
    return tcsetattr(fd, TCSANOW, &terminal->settings) == 0;
}

bool terminal_restore(const struct terminal *terminal)
{
    return terminal->fd == STDIN_FILENO && restore(terminal);
}

/* A terminal answers in order. So this asks for its status or its cursor's place, in a random row that the
 * box cannot have sent before, and reads until those answers have come. They end in n and R. */
static void await_replies(int tty, struct termios settings)
{
    struct text questions = {0};
    uint32_t asked, answered;
    char byte;

    random_bytes(&asked, sizeof asked);
    for (uint32_t bit = 1U << 31; bit; bit >>= 1)
        text_add(&questions, asked & bit ? "\033[6n" : "\033[5n");
    settings.c_lflag &= ~(ICANON | ECHO | ISIG);
    settings.c_cc[VMIN] = 0;
    settings.c_cc[VTIME] = 1;
    answered = ~asked;
    if (tcsetattr(tty, TCSANOW, &settings) == 0 && file_write_all(tty, text_cursor(&questions))) {
        for (uint64_t deadline = clock_ms() + REPLY_WAIT_MS; answered != asked && clock_ms() < deadline;)
            if (read(tty, &byte, 1) == 1 && (byte == 'n' || byte == 'R'))
                answered = answered << 1 | (byte == 'R');
    }
    text_free(&questions);
}

/* The box may have left the foreground to a group that has ended. */
static bool take_foreground(int tty)
{
    pid_t group = tcgetpgrp(tty);

    return group == getpgrp()
        || (group > 0 && kill(-group, 0) != 0 && errno == ESRCH && tcsetpgrp(tty, getpgrp()) == 0);
}

/* A terminal that was not reading lines was another program's already. */
static bool is_ours_alone(const struct terminal *terminal)
{
    return terminal->exists && terminal->settings.c_lflag & ICANON && !is_pipe(STDIN_FILENO)
        && !is_pipe(STDOUT_FILENO);
}

void terminal_clean_up(const struct terminal *terminal)
{
    int tty = open("/dev/tty", O_RDWR | O_CLOEXEC);

    if (tty >= 0 && take_foreground(tty) && (isatty(STDOUT_FILENO) || isatty(STDERR_FILENO))) {
        bool takes_codes = !cursor_equals(cursor_of(getenv("TERM")), "dumb");
        bool is_ours = is_ours_alone(terminal) && restore(terminal);

        tcflow(tty, TCOON);
        if (takes_codes)
            file_write_all(tty, cursor_of(reset));
        if (takes_codes && is_ours && file_write_all(tty, cursor_of(main_screen))) {
            await_replies(tty, terminal->settings);
            restore(terminal);
        }
        tcflush(tty, TCIFLUSH);
    }
    descriptor_close(&tty);
}

size_t terminal_ask(const char *offer, const char *const *words, size_t count)
{
    for (int attempt = 0; attempt < ATTEMPT_LIMIT; attempt++) {
        char line[1024], number[16];
        uint32_t drawn;

        random_bytes(&drawn, sizeof drawn);
        snprintf(number, sizeof number, "%u", LOWEST_NUMBER + drawn % NUMBER_COUNT);
        tcflush(STDIN_FILENO, TCIFLUSH);
        fprintf(stderr, "Type %s %s: ", number, offer);

        ssize_t size = read(STDIN_FILENO, line, sizeof line);
        struct cursor typed = cursor_trim((struct cursor){line, size > 0 ? size : 0});
        if (size <= 0)
            fputs("\n", stderr);
        if (!typed.size)
            break;
        for (size_t i = 0; i < count; i++)
            if (cursor_equals_any_case(typed, words[i] ? words[i] : number))
                return i;
    }
    return 0;
}
