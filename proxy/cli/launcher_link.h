/* The proxy as the child of dsh-airlock. It answers `setup` with `ready` or `error`, and serves until the
 * launcher closes the channel. Meanwhile come, with the members that lib/ipc/protocol.c lists:
 *
 *   secrets    at most once, before any box (proxy/inspect/workspace_secrets.h)
 *   box        before each box's sockets (proxy/capture/box_network.h)
 *   listen     one of those sockets
 *   ticket     a proxy credential, USER:PASSWORD, for a command whose network the user has approved
 *   online     on Linux, a pidfd of that command's box, for its programs that show no ticket
 *   approvals  a socket for questions about permissions (approval_link.h)
 *   receipt    a pipe, which the proxy closes: it has then read all before it */
#pragma once

#include <stdint.h>

/* Returns the exit status. */
int launcher_link_serve(int channel, uint64_t timeout_ms);
