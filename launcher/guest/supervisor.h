/* The init process of a box for dsh's commands. It starts any number of them, each under a supervisor: a
 * process that is the command's parent, and talks to the client that asked for it (command_client.h).
 *
 *   broker      command  with the client's connection
 *   init                 one byte once it holds that. No message, since the broker must not wait for a rest
 *   broker      retire   the box ends once nothing runs in it
 *
 *   supervisor  ready
 *   client      stream   three times, with standard input, output and error
 *   client      signal   any number of times
 *   supervisor  ended
 *
 * When the client hangs up, its command is killed. The box of an only command ends with it. */
#pragma once

/* Returns when the box is to end. */
void supervisor_serve(int channel);
