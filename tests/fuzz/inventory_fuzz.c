/* Whatever an inventory's file holds, its items come out in order, and can be found. */
#include <stdlib.h>

#include "launcher/ephemeral/confined/inventory.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    struct inventory inventory = {0};

    text_add_bytes(&inventory.records, (struct cursor){(const char *)data, size});

    size_t count = inventory_sort(&inventory) ? inventory.count : 0;
    for (size_t i = 1; i + 1 < count; i++) {
        const struct item *item = &inventory.items[i];
        int before = inventory_order(item[-1].path, item->path),
            after = inventory_order(item->path, item[1].path);

        if (before > 0
            || (before && after && inventory_find(&inventory, item->path).inode != item->stamp.inode))
            abort();
    }
    inventory_free(&inventory);
    return 0;
}
