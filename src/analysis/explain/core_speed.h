/* Judges whether a thread ran on a slow core.
 *
 * A low frequency alone proves nothing, since the governor lowers it whenever it can. A core
 * counts as slow in two cases: it ran at a limit well below its top frequency, or it was much
 * slower than what this thread usually gets. */
#pragma once

#include "analysis/trace/lookup.h"

typedef struct CoreSpeeds CoreSpeeds;

typedef struct {
    double lost_share; /* Of the time, what full speed would have saved. Zero if not slow. */
    int64_t khz;
    bool is_capped;
    int64_t until; /* When the frequency or its limit next changes. */
} CoreVerdict;

CoreSpeeds *core_speeds_new(Lookup *lookup);
CoreVerdict core_speeds_judge(CoreSpeeds *speeds, Utid utid, int64_t cpu, int64_t ts);
