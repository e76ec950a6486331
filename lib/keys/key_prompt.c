#include "lib/keys/key_prompt.h"

#include <signal.h>
#include <stdio.h>
#include <termios.h>
#include <unistd.h>

#include "lib/base/file.h"
#include "lib/keys/keystore.h"

enum { INPUT_LIMIT = 2 * KEY_SIZE_LIMIT, SHORT_KEY_SIZE = 8 };

static struct termios usual_terminal;

static void restore_terminal_and_die(int number)
{
    tcsetattr(STDIN_FILENO, TCSAFLUSH, &usual_terminal);
    signal(number, SIG_DFL);
    raise(number);
}

/* The terminal's own line editing would cut a key short: at 1,024 bytes on macOS, and 4,095 on Linux. */
static void read_line(struct text *line)
{
    const cc_t *keys = usual_terminal.c_cc;
    char *bytes = text_reserve(line, INPUT_LIMIT);
    size_t size = 0;
    cc_t byte;

    while (read(STDIN_FILENO, &byte, 1) == 1 && byte != '\n' && byte != '\r' && byte != keys[VEOF]) {
        if (byte == keys[VKILL])
            size = 0;
        else if (byte == keys[VERASE])
            size -= size > 0;
        else if (size < INPUT_LIMIT)
            bytes[size++] = (char)byte;
    }
    text_resize(line, size);
}

static bool read_unseen(const char *name, struct text *value, struct error *error)
{
    struct termios unseen = usual_terminal;

    unseen.c_lflag = unseen.c_lflag & ~(tcflag_t)(ECHO | ICANON);
    unseen.c_cc[VMIN] = 1;
    unseen.c_cc[VTIME] = 0;
    signal(SIGINT, restore_terminal_and_die);
    signal(SIGTERM, restore_terminal_and_die);
    if (tcsetattr(STDIN_FILENO, TCSANOW, &unseen) != 0)
        return fail_errno(error, "cannot hide what you type");
    fprintf(stderr, "Paste %s (it is not shown): ", name);
    read_line(value);
    fputc('\n', stderr);
    tcsetattr(STDIN_FILENO, TCSAFLUSH, &usual_terminal);
    return true;
}

bool key_prompt_and_store(const struct places *places, const char *name, struct error *error)
{
    struct text value = {0};
    bool is_stored = rule_check_key_name(name, error)
        && (tcgetattr(STDIN_FILENO, &usual_terminal) == 0
                ? read_unseen(name, &value, error)
                : file_read_descriptor(STDIN_FILENO, "the key", INPUT_LIMIT, &value, error))
        && keystore_set(places, name, text_cursor(&value), error);

    if (is_stored)
        tell_user("stored %s; the box will see only a placeholder", name);
    if (is_stored && cursor_trim(text_cursor(&value)).size < SHORT_KEY_SIZE)
        tell_user("this key is short, and that text will be masked wherever it appears in a reply; if the "
                  "server needs no key, do not store one");
    text_wipe(&value);
    return is_stored;
}
