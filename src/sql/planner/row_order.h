/* SQL leaves the order of rows open, but it shows: in a result without ORDER BY, in ties, in the
 * last digit of a sum of reals. The planner joins in an order of its own, so where it shows, rows
 * are sorted into the order of SQLite's nested loops, which its plan for the statement tells. */
#pragma once

#include "sql/planner/pipeline.h"

/* `order`, followed by what breaks its ties as SQLite would. That is often nothing. */
Order row_order_complete(const Pipeline *pipeline, Order order);

/* Whether rows that agree in `keys` must also agree in `column`. */
bool row_order_is_fixed_by(const Pipeline *pipeline, ExprList keys, const Expr *column);
