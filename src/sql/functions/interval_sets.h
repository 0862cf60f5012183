/* Sets of intervals, and their intersection. */
#pragma once

#include "base/monitor.h"
#include "base/vec.h"
#include "store/strpool.h"

typedef struct {
    int64_t start, end;
    int64_t id;
    uint32_t partition; /* An id in the set's `partitions`. */
} Interval;

typedef struct {
    Arena *arena;
    /* Each is its columns' values, encoded. NULL if all sets number them alike already, from 1, and
     * with 0 for one that the first set lacks. */
    StrPool *partitions;
    VEC(Interval) intervals;
} IntervalSet;

/* After `set_count` sets, overlap i is of the intervals ids[i * set_count] and so on. */
typedef struct {
    VEC(Interval) overlaps; /* By partition of the first set, then start. `id` is the i above. */
    VEC(int64_t) ids;
    size_t set_count;
} Intersection;

/* The result means nothing if `monitor` has been asked to stop. */
Intersection interval_sets_intersect(Arena *arena, Monitor *monitor, const IntervalSet *const *sets,
                                     size_t count);
