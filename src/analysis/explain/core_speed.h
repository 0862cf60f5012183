/* Decides whether a thread ran on a slow core.
 *
 * A low frequency alone proves nothing, since the governor lowers it whenever it can. A core
 * counts as slow in two cases: it ran at a limit well below its top frequency, or it was much
 * slower than what this thread usually gets. */
#pragma once

#include "analysis/trace/lookup.h"

typedef struct CoreSpeeds CoreSpeeds;

typedef enum {
    SLOW_NONE,
    SLOW_LITTLE_CORE, /* Of a smaller class than the thread usually gets. */
    SLOW_RAMP,        /* Of its usual class, at a low frequency that no limit explains. */
    SLOW_THERMAL,     /* At a limit, while a cooling device was active. */
    SLOW_CAPPED,      /* At a limit, for a reason that the trace does not show. */
    SLOWNESS_COUNT,
} Slowness;

typedef struct {
    Slowness slowness;
    double lost_share; /* Of the time, what the usual or full speed would have saved. */
    bool is_assumed;   /* That share rests on what is typical of little cores. */
    int64_t khz;
    int64_t until; /* When the frequency or its limit next changes. */
} CoreVerdict;

CoreSpeeds *core_speeds_new(Lookup *lookup);
CoreVerdict core_speeds_at(CoreSpeeds *speeds, Utid utid, int64_t cpu, int64_t ts);
