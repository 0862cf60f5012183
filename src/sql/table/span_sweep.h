/* Intersects two sets of spans in one pass over each partition. Spans of one side may overlap.
 * One with a `dur` of 0 or -1 is an instant. */
#pragma once

#include "sql/table/builder.h"
#include "sql/table/span_groups.h"

typedef struct {
    const Relation *rows;
    SpanGroups spans;
    bool is_partitioned; /* If only the other side is, this one meets each of its partitions. */
    bool has_gaps;       /* The time between its spans matches too, with nulls for its columns. */
} SpanSide;

/* Adds rows of ts, dur, the partition if there is one, then each side's other fields. */
bool span_sweep(Arena *scratch, const SpanSide sides[2], Builder *result, Error *err);
