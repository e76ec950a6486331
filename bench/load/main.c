/* The load generator and origin that bench/run.sh drives. */
#include <signal.h>
#include <string.h>

#include "lib/base/memory.h"
#include "loads.h"

static const struct {
    const char *name;
    void (*run)(const struct target *target);
} loads[] = {
    {"tunnels", load_tunnels},
    {"bulk-down", load_bulk_down},
    {"bulk-up", load_bulk_up},
    {"round-trips", load_round_trips},
    {"idle", load_idle},
    {"events", load_events},
    {"events-in-burst", load_events_in_burst},
    {"handshakes", load_handshakes},
    {"download", load_download},
    {"upload", load_upload},
    {"origin-authority", print_origin_authority},
};

int main(int count, char **words)
{
    program_name = "bench-load";
    require(signal(SIGPIPE, SIG_IGN) != SIG_ERR, "cannot ignore SIGPIPE");
    for (size_t i = 0; count == 5 && i < COUNT_OF(loads); i++) {
        if (strcmp(words[1], loads[i].name) == 0) {
            loads[i].run(&(struct target){(uint16_t)strtol(words[2], NULL, 10),
                                          (pid_t)strtol(words[3], NULL, 10), strcmp(words[4], "sni") == 0});
            return EXIT_HOLDS;
        }
    }
    tell_user("usage: bench-load LOAD PROXY_PORT PROXY_PID connect|sni; bench/run.sh runs it");
    return EXIT_BAD_INPUT;
}
