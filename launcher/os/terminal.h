/* Takes the terminal back from a box that has just had it, and asks the user there. */
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <termios.h>

/* The terminal as it was before the box. */
struct terminal {
    bool exists;
    int fd; /* standard input, or standard error where input is redirected */
    struct termios settings;
};

void terminal_note(struct terminal *terminal);
/* For the end of every run: has our text show, and leaves the user's shell no reply to a question of the
 * box's. What was typed ahead goes too. Leaves the settings to a program that may share the terminal, such as
 * a pager. */
void terminal_clean_up(const struct terminal *terminal);
/* Before a question: brings back the settings, by which the box could spoil the user's typing. False where
 * there is no terminal, or this process is in the background. */
bool terminal_restore(const struct terminal *terminal);

/* A box cannot type, but it can have the terminal send replies, even late ones. So a yes is a number that is
 * drawn only now. Prints "Type NUMBER", then `offer`, and returns the index of the answer in `words`, where
 * NULL stands for that number. The first word is what Enter, or no answer, means. */
size_t terminal_ask(const char *offer, const char *const *words, size_t count);
