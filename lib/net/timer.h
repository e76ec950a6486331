/* Timers on libevent, in milliseconds. */
#pragma once

#include <stdint.h>

#include <event2/event.h>

/* Sets or moves the timer. With 0 it fires on the loop's next turn, once sockets have been polled. */
static inline void timer_start(struct event *timer, uint64_t ms)
{
    event_add(timer, &(struct timeval){(time_t)(ms / 1000), (suseconds_t)(ms % 1000 * 1000)});
}

/* Has the callback run on this turn of the loop, after the caller has returned. */
static inline void timer_fire(struct event *timer)
{
    event_active(timer, EV_TIMEOUT, 0);
}
