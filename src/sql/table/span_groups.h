/* One input of a span join, laid out by partition and then by time. */
#pragma once

#include "model/notes.h"
#include "sql/table/relation.h"

/* The first fields of an input's rows, which hold integers. A null partition drops the row. */
enum { SPAN_TS, SPAN_DUR, SPAN_PARTITION, SPAN_FIXED_FIELDS };

typedef struct {
    Cell start, end; /* For a `dur` of -1, `end` is before `start`. */
    RowId row;       /* NO_ROW for a gap. */
} Span;

typedef struct {
    Cell partition;
    RowId first, end; /* Its place among the spans. */
    bool has_overlaps;
} SpanGroup;

typedef struct {
    Span *spans;
    size_t count;
    VEC(SpanGroup) groups; /* By partition. */
    TimeSpan reach;        /* From the first start to the last start or end. */
    bool has_instants;
} SpanGroups;

/* Spans that start together keep their order. */
SpanGroups span_groups_read(Arena *arena, const Relation *rows);

/* An instant reaches to its start. */
static inline Cell span_reach(Span span)
{
    return MAX_OF(span.start, span.end);
}
