/* While a box runs, the signals that the launcher gets are the command's. */
#pragma once

#include <signal.h>

/* From now on they are blocked, and noted while signals_open_mask() is in force. */
void signals_hold(void);
/* The mask to wait under. */
const sigset_t *signals_open_mask(void);
/* One that has been noted since the last call, or 0. */
int signals_take(void);
/* Stops this process as the command has been stopped, so that the user's shell takes over. Returns once it is
 * continued. */
void signals_stop_like(int number);
/* Undoes signals_hold(). */
void signals_release(void);
/* Dies of the signal, with no core dump; returns if it is not one that kills. */
void signals_die_of(int number);

/* The signals that are the command's to handle, and are blocked in every process between it and the user. */
void signals_for_command(sigset_t *signals);
