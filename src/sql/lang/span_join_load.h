/* Fills a span join from its two inputs. The smaller is read first, and then only as much of the
 * other as can meet it. */
#pragma once

#include "sql/table/relation.h"

/* Names are quoted for SQL. */
typedef struct {
    const char *table;
    const char *partition;     /* Or NULL. */
    const char *other_columns; /* Each after a comma. */
    bool has_dur;
    bool has_gaps; /* See SpanSide. */
} SpanInput;

typedef struct SpanJoin {
    SpanInput inputs[2];
    /* A plan that fails is tried again in SQLite, which would double the work for each join that
     * reads another. So a failure stands until the outermost join has stopped loading. */
    bool has_failed;
    Error failure;
    struct SpanJoin *next_failed; /* The outermost join starts the list. */
} SpanJoin;

/* A Relation's `load`, whose context is a SpanJoin. */
bool span_join_load(Relation *relation, Error *err);
