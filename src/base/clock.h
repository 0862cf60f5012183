/* The time, in nanoseconds. */
#pragma once

#include <stdint.h>

#define NS_PER_US INT64_C(1000)
#define NS_PER_MS INT64_C(1000000)
#define NS_PER_SECOND INT64_C(1000000000)
#define NS_PER_MINUTE (60 * NS_PER_SECOND)

int64_t clock_monotonic(void);
/* Since 1970. */
int64_t clock_wall(void);
/* May return early when a signal arrives. */
void clock_sleep(int64_t duration);
