#include "lib/ipc/frame.h"

#include <errno.h>
#include <fcntl.h>
#include <poll.h>
#include <string.h>
#include <sys/socket.h>
#include <unistd.h>

enum { FRAME_LIMIT = 16 << 20, FULL_PAUSE_MS = 2, FULL_TIMEOUT_MS = 60 * 1000 };

union descriptor_space {
    struct cmsghdr header;
    char bytes[32];
};

static bool send_all(int channel, struct cursor bytes, int passed)
{
    for (int waited_ms = 0; bytes.size;) {
        union descriptor_space space = {.bytes = {0}};
        struct msghdr message = {.msg_iov = &(struct iovec){(void *)bytes.data, bytes.size}, .msg_iovlen = 1};

        if (passed >= 0) {
            space.header.cmsg_len = CMSG_LEN(sizeof passed);
            space.header.cmsg_level = SOL_SOCKET;
            space.header.cmsg_type = SCM_RIGHTS;
            memcpy(CMSG_DATA(&space.header), &passed, sizeof passed);
            message.msg_control = &space;
            message.msg_controllen = CMSG_SPACE(sizeof passed);
        }

        ssize_t size = sendmsg(channel, &message, MSG_NOSIGNAL);
        if (size >= 0) {
            cursor_take_at_most(&bytes, size);
            passed = -1;
        } else if (errno == EMSGSIZE && passed >= 0 && waited_ms < FULL_TIMEOUT_MS) {
            /* On macOS a descriptor does not wait for room, and poll() may promise room that it cannot use.
             */
            poll(NULL, 0, FULL_PAUSE_MS);
            waited_ms += FULL_PAUSE_MS;
        } else if (errno != EINTR) {
            return false;
        }
    }
    return true;
}

static bool receive_all(int channel, void *bytes, size_t size, int *passed)
{
    for (size_t done = 0; done < size;) {
        union descriptor_space space = {.bytes = {0}};
        struct msghdr message = {.msg_iov = &(struct iovec){(char *)bytes + done, size - done},
                                 .msg_iovlen = 1,
                                 .msg_control = &space,
                                 .msg_controllen = CMSG_LEN(sizeof *passed)};
        ssize_t received = recvmsg(channel, &message, 0);

        if (received < 0 && errno == EINTR)
            continue;
        if (received <= 0)
            return false;
        if (message.msg_controllen && space.header.cmsg_type == SCM_RIGHTS) {
            if (*passed >= 0)
                close(*passed);
            memcpy(passed, CMSG_DATA(&space.header), sizeof *passed);
            fcntl(*passed, F_SETFD, FD_CLOEXEC);
        }
        done += received;
    }
    return true;
}

bool frame_send(int channel, struct cursor bytes, int passed)
{
    uint32_t size = bytes.size;

    errno = EMSGSIZE;
    return bytes.size <= FRAME_LIMIT && send_all(channel, (struct cursor){(char *)&size, sizeof size}, passed)
        && send_all(channel, bytes, -1);
}

bool frame_receive(int channel, struct text *bytes, int *passed)
{
    uint32_t size;

    if (!receive_all(channel, &size, sizeof size, passed) || size > FRAME_LIMIT
        || !receive_all(channel, text_reserve(bytes, size), size, passed))
        return false;
    text_resize(bytes, size);
    return true;
}
