/* Inside the box, for ssh's ProxyCommand: joins standard input and output to a tunnel through the proxy. */
#pragma once

#define CONNECT_OPTION "--connect"

/* Takes the proxy from HTTPS_PROXY. Returns the exit status. */
int connect_run(const char *host, const char *port);
