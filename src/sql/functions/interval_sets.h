/* Sets of intervals, and their intersection. Only intervals.c needs this. */
#pragma once

#include "base/vec.h"
#include "store/strpool.h"

typedef struct {
    int64_t start, end;
    int64_t id;
    uint32_t partition; /* An id in the set's `partitions`. */
} Interval;

typedef struct {
    Arena *arena;
    StrPool *partitions; /* Each is its columns' values, encoded. */
    VEC(Interval) intervals;
} IntervalSet;

/* After `set_count` sets, overlap i is of the intervals ids[i * set_count] and so on. */
typedef struct {
    VEC(Interval) overlaps; /* By partition of the first set, then start. `id` is the i above. */
    VEC(int64_t) ids;
    size_t set_count;
} Intersection;

Intersection interval_sets_intersect(Arena *arena, const IntervalSet *const *sets, size_t count);
