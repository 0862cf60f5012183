/* A set of instants, as spans that are apart and in order. */
#pragma once

#include "model/notes.h"

typedef VEC(TimeSpan) Spans;

void spans_sort(Spans *spans);
/* Makes any spans such a set, by sorting them and joining those that touch. */
void span_set_normalize(Spans *spans);

int64_t span_set_length(Spans set);
/* How much of `span` is in the set. */
int64_t span_set_overlap(Spans set, TimeSpan span);
bool span_set_holds(Spans set, int64_t ts);
/* Appends the parts of `span` that are not in the set. */
void span_set_subtract(Arena *arena, Spans set, TimeSpan span, Spans *parts);
