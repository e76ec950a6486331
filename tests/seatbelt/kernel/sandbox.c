#include "tests/seatbelt/kernel/sandbox.h"

#include <poll.h>
#include <stdatomic.h>
#include <sys/ioctl.h>
#include <sys/socket.h>
#include <unistd.h>

#include "lib/base/file.h"
#include "lib/base/memory.h"
#include "lib/base/text.h"
#include "lib/ipc/frame.h"
#include "tests/seatbelt/kernel/calls.h"
#include "tests/seatbelt/kernel/process.h"
#include "tests/seatbelt/protocol.h"

/* Since Linux 6.6, and several times quicker: the caller and the listener hand one CPU to and fro. */
#define NOTIFY_SET_FLAGS SECCOMP_IOW(4, __u64)
enum { NOTIFY_SYNC_WAKE_UP = 1 };

static struct profile *receive_profile(int connection, unsigned long id, struct error *error)
{
    struct strings parameters = {0};
    struct text words = {0};
    struct cursor word;

    frame_receive(connection, &words, &(int){-1});

    struct cursor rest = text_cursor(&words);
    cursor_take_item(&rest, '\0', &word);
    while (cursor_take_item(&rest, '\0', &word))
        strings_adopt(&parameters, cursor_copy(word));

    char *path = format_string(PROFILE_COPY, id);
    if (cursor_contains(text_cursor(&words), "(allow mach-lookup (global-name"))
        BEST_EFFORT(file_replace(path, cursor_of(text_string(&words)), FILE_MODE_SHARED, NULL));
    free(path);

    struct profile *profile = profile_compile(text_string(&words), &parameters, error);
    strings_free(&parameters);
    text_free(&words);
    return profile;
}

static void send_filter(int connection, const struct sandbox *sandbox, const struct error *error)
{
    uint64_t id = sandbox->profile ? sandbox->id : 0;
    struct text reply = {0};

    text_add_bytes(&reply, (struct cursor){(const char *)&id, sizeof id});
    if (sandbox->profile)
        calls_make_filter(sandbox->profile, &reply);
    else
        text_add(&reply, error->text);
    frame_send(connection, text_cursor(&reply), -1);
    text_free(&reply);
}

/* -1 if the process has none. */
static int take_listener(int connection)
{
    struct ucred peer;
    int number;

    if (read(connection, &number, sizeof number) != sizeof number
        || getsockopt(connection, SOL_SOCKET, SO_PEERCRED, &peer, &(socklen_t){sizeof peer}) != 0)
        return -1;

    int listener = process_copy_descriptor(peer.pid, number);
    if (listener >= 0)
        send(connection, "", 1, MSG_NOSIGNAL);
    return listener;
}

static void answer_calls(struct sandbox *sandbox)
{
    struct pollfd ready = {sandbox->listener, POLLIN};

    ioctl(sandbox->listener, NOTIFY_SET_FLAGS, NOTIFY_SYNC_WAKE_UP);
    while (poll(&ready, 1, -1) < 0 || !(ready.revents & POLLHUP)) {
        struct seccomp_notif notice = {0};

        if (ready.revents & POLLIN && ioctl(sandbox->listener, SECCOMP_IOCTL_NOTIF_RECV, &notice) == 0)
            calls_answer(sandbox, &notice);
    }
}

void *sandbox_serve(void *argument)
{
    static atomic_uint last_id;
    int connection = *(int *)argument;
    struct error error;
    struct sandbox sandbox = {.id = ++last_id};

    sandbox.profile = receive_profile(connection, sandbox.id, &error);
    free(argument);
    send_filter(connection, &sandbox, &error);
    sandbox.listener = take_listener(connection);
    close(connection);
    if (sandbox.listener >= 0) {
        answer_calls(&sandbox);
        close(sandbox.listener);
    }
    strings_free(&sandbox.terminals);
    profile_free(sandbox.profile);
    return NULL;
}
