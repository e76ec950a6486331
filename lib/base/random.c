#include "lib/base/random.h"

#include <stdlib.h>
#include <sys/random.h>
#include <unistd.h>

#include "lib/base/text.h"

enum { MOST_FOR_ONE_CALL = 256 };

void random_bytes(void *bytes, size_t size)
{
    for (size_t done = 0; done < size; done += MOST_FOR_ONE_CALL) {
        size_t left = size - done;

        if (getentropy((char *)bytes + done, left < MOST_FOR_ONE_CALL ? left : MOST_FOR_ONE_CALL) != 0)
            abort();
    }
}

char *random_token(void)
{
    struct text token = {0};
    char bytes[16];

    random_bytes(bytes, sizeof bytes);
    text_add_hex(&token, (struct cursor){bytes, sizeof bytes});
    return text_release(&token);
}
