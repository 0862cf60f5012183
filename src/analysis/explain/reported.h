/* The time that findings have accounted for so far, so that none is told twice. Each kind of
 * finding goes through its spans in order of their starts, and then calls reported_end_pass. */
#pragma once

#include "model/notes.h"

typedef VEC(TimeSpan) Spans;

typedef struct {
    Arena *arena;
    Spans earlier; /* Of earlier passes: apart, and in order. */
    Spans current; /* Of this pass, likewise. */
} Reported;

/* How much of `span` the earlier passes hold. */
int64_t reported_overlap(const Reported *reported, TimeSpan span);

static inline bool reported_covers_most(const Reported *reported, TimeSpan span)
{
    return reported_overlap(reported, span) > span_length(span) / 2;
}

/* Adds `span`, and returns the parts of it that are new. They last until the next call. */
Spans reported_claim(Reported *reported, TimeSpan span);
void reported_end_pass(Reported *reported);

void spans_sort(Spans *spans);
