/* Spares indexing a large table that only a few rows will be joined to, such as all thread states
 * for the sake of one slice. */
#pragma once

#include "sql/planner/pipeline.h"

enum { JOIN_NARROWING_SHARE = 8 }; /* It pays for fewer rows than one in so many of the table's. */

/* Runs `before`, which is the pipeline up to `step`. Then filters the step's input down to the keys
 * and the range that those rows will ask for. */
void join_narrow(const Pipeline *before, JoinStep *step);
/* The same for an input that is on demand, before its node is run: it then computes no more. */
void join_narrow_node(const Pipeline *before, const JoinStep *step);

/* As expr_in, but null matches null, as it does with IS. */
Expr *join_is_among(Run *run, Expr *key, Cell *cells, size_t count);
