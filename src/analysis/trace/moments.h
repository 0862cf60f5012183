/* Cuts a span of a thread's time wherever its state or its innermost slice changes. It follows
 * Perfetto's thread_state, for that program's tables. Time without a finished state is left out. */
#pragma once

#include "analysis/trace/lookup.h"

typedef struct {
    TimeSpan span;
    RowId state;
    RowId slice; /* NO_ROW outside any. */
} ThreadMoment;

typedef struct {
    Lookup *lookup;
    Utid utid;
    TimeSpan rest;
    RowSpan states;
    size_t next;
} Moments;

Moments moments_of(Lookup *lookup, Utid utid, TimeSpan span);
/* In order of time. False at the end. */
bool moments_next(Moments *moments, ThreadMoment *moment);
