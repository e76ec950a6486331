/* However a stream is cut, its length is kept and no secret comes through. The first byte says how it is cut.
 */
#include <stdlib.h>

#include "proxy/http/mask.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    static const char *const secrets[] = {"sk-sk-sk1", "c2stc2s="};
    struct cursor rest = {(const char *)data, size};
    struct mask mask = {0};
    struct text passed = {0};
    uint8_t step;

    if (!cursor_take_u8(&rest, &step))
        return 0;
    mask_add_secret(&mask, cursor_of(secrets[0]));
    mask_add_secret(&mask, cursor_of(secrets[1]));
    while (rest.size) {
        struct cursor piece = cursor_take_at_most(&rest, 1 + step);

        text_add_bytes(&passed, mask_pass(&mask, piece, rest.size == 0));
    }
    if (passed.size != size - 1 || cursor_contains(text_cursor(&passed), secrets[0])
        || cursor_contains(text_cursor(&passed), secrets[1]))
        abort();
    text_free(&passed);
    mask_free(&mask);
    return 0;
}
