/* The time that findings have accounted for so far, so that none is told twice. Each kind of
 * finding goes through its spans in order of their starts, and then calls reported_end_pass. */
#pragma once

#include "analysis/math/span_set.h"

typedef struct {
    Arena *arena;
    Spans earlier; /* Of earlier passes, as a set. */
    Spans current; /* Of this pass, likewise. */
} Reported;

static inline bool reported_covers_most(const Reported *reported, TimeSpan span)
{
    return span_set_overlap(reported->earlier, span) > span_length(span) / 2;
}

/* Adds `span`, and returns the parts of it that are new. They last until the next call. */
Spans reported_claim(Reported *reported, TimeSpan span);
void reported_end_pass(Reported *reported);
/* Adds any spans, between two passes. */
void reported_add(Reported *reported, Spans spans);
