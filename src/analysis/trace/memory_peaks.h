/* The extremes of a trace's memory counters, in bytes. */
#pragma once

#include "model/model.h"

typedef struct {
    StrId name;
    double lowest, highest;
} CounterRange;

typedef struct {
    VEC(CounterRange) system; /* Those of /proc/meminfo. */
    /* By upid; zero if unknown. From polled totals, or else from the kernel's events, which
     * give anonymous, file and shared memory apart. */
    int64_t *peak_rss;
} MemoryPeaks;

MemoryPeaks memory_peaks_measure(Arena *arena, const Model *model);
