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

/* The marker borrows from `text`. False if it is none. Any thread may call this. */
bool atrace_parse(Bytes text, AtraceMarker *marker);

/* Whether it only begins or ends a thread's slice, under a name that can be stored as it is. */
bool atrace_is_plain(const AtraceMarker *marker);

typedef struct Atrace Atrace;

/* Lives as long as the trackers. */
Atrace *atrace_new(Trackers *trackers);

/* `tid` wrote the marker. Call these in order of time. Text that is no marker is counted. */
void atrace_write(Atrace *atrace, int64_t ts, int64_t tid, Bytes text);
void atrace_apply(Atrace *atrace, int64_t ts, int64_t tid, const AtraceMarker *marker);
/* A quicker way to apply a plain marker. `name` is NO_STR for an end. */
void atrace_apply_plain(Trackers *trackers, int64_t ts, int64_t tid, uint32_t pid, StrId name);
