/* Weighs the samples of an off-CPU recording. One is taken as a thread leaves the CPU, and stands
 * for the time until it is next seen running. If that is never, it lasts to the end.
 * All zeros but for the arena and the model is a set without waits. */
#pragma once

#include "model/schema_profile.h"

typedef struct {
    Arena *arena;
    Model *model;
    VEC(RowId) open; /* By utid: one more than the row of its sample, or zero. */
    int64_t latest_ts;
} Waits;

/* `sample` is a row of perf_sample. */
void waits_begin(Waits *waits, RowId sample);
void waits_end(Waits *waits, Utid utid, int64_t ts);
/* Ends those still open at the last moment seen, so that a thread that hung shows as waiting. */
void waits_finish(Waits *waits);
