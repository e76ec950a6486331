/* A box's init process: dsh-airlock itself, inside the box. On Linux it is process 1, so the box ends with
 * it. lib/ipc/protocol.c has the members of its messages, which come in this order:
 *
 *   launcher  check       the canaries to try and the rules to add; with standard error
 *   init      ready       with the box's network, on Linux; or `error`
 *   init      exit_watch  see backend.h
 *   init      socket      a listener at the path that `check` named, if it named one
 *   launcher  start       the command; or `serve`, after which supervisor.h holds
 *   launcher  signal      any number of times
 *   init      stopped     any number of times
 *   init      ended
 *
 * When the channel closes, it ends the command and itself. */
#pragma once

#define INIT_OPTION "--init"

/* `channel_number` is the descriptor, in digits. */
_Noreturn void init_run(const char *channel_number);
