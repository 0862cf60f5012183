/* The extremes of a trace's memory counters, in bytes. */
#pragma once

#include "model/model.h"

typedef struct {
    StrId name;
    double lowest, highest;
} CounterRange;

/* Zero is unknown. */
typedef struct {
    /* The most that it ever held, by the kernel's high-water mark, so also between polls and before
     * the recording began. */
    int64_t peak;
    /* The largest reading: of polled totals, or else of the kernel's events, which give anonymous,
     * file and shared memory apart. */
    int64_t highest_seen;
} RssExtremes;

typedef struct {
    VEC(CounterRange) system; /* Those of /proc/meminfo. */
    RssExtremes *rss;         /* By upid. */
} MemoryPeaks;

MemoryPeaks memory_peaks_measure(Arena *arena, const Model *model);

/* Those of the largest process; `in_app` is as in analysis/facts/app.h. */
RssExtremes memory_peaks_largest(const MemoryPeaks *peaks, const Model *model, const bool *in_app);
