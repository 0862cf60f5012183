/* Something to do at a fixed period, without drift. Turns that were missed are skipped. */
#pragma once

#include <stdbool.h>

#include "base/clock.h"

typedef struct {
    int64_t period;
    int64_t next;
} Schedule;

/* A period of zero is never due. */
static inline Schedule schedule_from_now(int64_t period)
{
    int64_t now = clock_monotonic();
    return (Schedule){period, period > 0 && period < INT64_MAX - now ? now + period : INT64_MAX};
}

/* The time until the next turn. */
static inline int64_t schedule_wait(const Schedule *schedule)
{
    return schedule->next - clock_monotonic();
}

/* True once for each turn. */
static inline bool schedule_is_due(Schedule *schedule)
{
    int64_t late = -schedule_wait(schedule);
    if (late < 0)
        return false;
    schedule->next += (late / schedule->period + 1) * schedule->period;
    return true;
}
