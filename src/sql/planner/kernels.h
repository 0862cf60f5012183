/* The loops of the operations that need only their operands' cells. The first operand comes in
 * `cells`, which the result replaces. */
#pragma once

#include "sql/planner/expr.h"

static inline bool cell_is_true(Cell cell)
{
    return (uint64_t)cell << 1 != 0; /* Neither zero nor CELL_NULL. */
}

void kernel_unary(Run *run, const Expr *expr, Cell *cells, size_t count);
/* `step` is 1, or 0 if `right` is one cell for all rows. */
void kernel_binary(Run *run, const Expr *expr, Cell *cells, const Cell *right, size_t step,
                   size_t count);
