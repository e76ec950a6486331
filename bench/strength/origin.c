#include "origin.h"

#include <pthread.h>
#include <sys/epoll.h>
#include <sys/socket.h>
#include <unistd.h>

#include "../load/peer.h"
#include "lib/base/file.h"

static int listener, poller;

void reset_connection(int fd)
{
    setsockopt(fd, SOL_SOCKET, SO_LINGER, &(struct linger){.l_onoff = 1}, sizeof(struct linger));
    close(fd);
}

static void watch(int fd)
{
    require(epoll_ctl(poller, EPOLL_CTL_ADD, fd, &(struct epoll_event){EPOLLIN, {.fd = fd}}) == 0,
            "cannot poll");
}

static void answer(int fd)
{
    char room[4096];
    ssize_t size = read(fd, room, sizeof room);
    struct cursor bytes = {room, size > 0 ? (size_t)size : 0};

    if (size <= 0)
        close(fd);
    else if (cursor_equals(bytes, "!") || cursor_starts_with(bytes, "GET /! "))
        reset_connection(fd);
    else
        file_write_all(fd, cursor_starts_with(bytes, "GET ") ? cursor_of(ORIGIN_ANSWER) : bytes);
}

static void *serve(void *unused)
{
    for (struct epoll_event event;;) {
        if (epoll_wait(poller, &event, 1, -1) != 1)
            continue;
        if (event.data.fd == listener)
            watch(origin_accept(listener));
        else
            answer(event.data.fd);
    }
    return NULL;
}

void origin_start(void)
{
    pthread_t thread;

    listener = origin_listen();
    poller = epoll_create1(EPOLL_CLOEXEC);
    watch(listener);
    require(pthread_create(&thread, NULL, serve, NULL) == 0 && pthread_detach(thread) == 0,
            "cannot start a thread");
}
