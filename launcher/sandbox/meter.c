#include "launcher/sandbox/meter.h"

#include "lib/base/memory.h"

void pids_add(struct pids *pids, pid_t pid)
{
    pids->items = grow_array(pids->items, pids->count, sizeof *pids->items);
    pids->items[pids->count++] = pid;
}
