/* Turns the markers that Android's atrace writes ("B|123|name", "E|123", "C|123|name|5" and
 * the rest) into slices and counters. */
#pragma once

#include "model/trackers.h"

typedef struct {
    char phase;   /* B, E, I, S, F, G, H, N or C. */
    uint32_t pid; /* Zero if the marker does not say. */
    Bytes name;
    Bytes track;   /* For G, H and N. */
    int64_t value; /* A counter's value, or an asynchronous slice's cookie. */
} AtraceMarker;

typedef struct Atrace Atrace;

/* For trackers_new. Lives as long as the trackers. */
Atrace *atrace_new(Trackers *trackers);

/* `tid` wrote the marker. Call these in order of time. Text that is no marker is counted. */
void atrace_write(Atrace *atrace, int64_t ts, int64_t tid, Bytes text);
void atrace_apply(Atrace *atrace, int64_t ts, int64_t tid, const AtraceMarker *marker);

/* See model/atrace_plain.h. */
typedef struct {
    char phase;
    uint32_t pid;
    StrId name;
} PlainMarker;

void atrace_apply_plain(Atrace *atrace, int64_t ts, int64_t tid, const PlainMarker *marker,
                        int64_t value);
