/* The time that findings have accounted for so far, so that none is told twice. */
#pragma once

#include "analysis/explain/inquiry.h"

typedef VEC(TimeSpan) Spans;

typedef struct {
    Spans spans; /* Of slow starts and late frames, by start. */
    size_t next;
} Reported;

Reported reported_so_far(const Inquiry *inquiry, Arena *arena);
/* Whether one of them holds most of `span`. Ask in order of time. */
bool reported_covers(Reported *reported, TimeSpan span);

void spans_sort(Spans *spans);
