/* Keeps, sorts and reads joined rows. Only row numbers are moved; values are computed last, for the
 * rows that are left. If the run stops, results are whole in size but mean nothing. */
#pragma once

#include "sql/planner/pipeline.h"

/* All the rows, or at least the first `wanted`. They live in the pipeline's arena. */
RowSet *row_set_collect(const Pipeline *pipeline, size_t wanted);
/* At least the `wanted` that come first by `key`, and all that tie with those, unsorted. */
RowSet *row_set_collect_top(const Pipeline *pipeline, OrderTerm key, size_t wanted);

/* Stable. */
void row_set_sort(Run *run, Arena *arena, RowSet *rows, Order order);
void row_set_slice(RowSet *rows, size_t offset, size_t limit);

Cell *row_set_evaluate(Run *run, Arena *arena, const RowSet *rows, Expr *expr);
